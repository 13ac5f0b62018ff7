"""Which part of a dataset to read."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from relsage.errors import InputError

SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
"""What tools call the parts of a dataset, and what we do."""
_STAND_INS = {"train": "trainval", "val": "test", "test": "val"}
_IN_NAME = re.compile(rf"(?<![a-z])(train[_-]?val|{'|'.join(SPLITS)})(?![a-z])")


@dataclass
class SplitChoice:
    """A required split is read or refused, unless the data has none.

    A preferred one may have a stand-in, or not apply."""

    name: str | None = None
    is_required: bool = False
    is_found: bool = False
    is_unsplit: bool = False
    stand_in: str | None = None

    def among(self, splits: Collection[str]) -> Collection[str]:
        """Those to read. Data that is in no split has the one split ''."""
        if self.name is None:
            return splits
        wanted = _usual(self.name)
        if found := [split for split in splits if _usual(split) == wanted]:
            self.is_found = True
            return found
        if len(splits) < 2 and self.is_found:  # by the folder that holds them
            return splits
        if not self.is_required:
            found = [split for split in splits if _usual(split) == _STAND_INS.get(wanted)]
            if found or len(splits) < 2:
                found = found or list(splits)
                if any(map(split_in_name, found)):
                    self.is_found, self.stand_in = True, " and ".join(found)
                return found
        if held := ", ".join(filter(None, splits)):
            raise InputError(f"it has no split {self.name!r}, only {held}")
        self.is_found = self.is_unsplit = True
        return splits

    def check(self, named: Path, read: Path) -> None:
        """Data that holds no splits may be one, by the name of its file or folder."""
        if self.is_found:
            return
        if self.is_required:
            folders = [part.name for part in (read.absolute(), *read.absolute().parents[:2])]
            self.among([split_in_name(read.name) or split_in_folders(folders)])
        elif read != named:
            self.among([split_in_name(read.name)])


def split_in_name(name: str) -> str:
    """`val` for `instances_val2017.json`; empty unless it names exactly one."""
    found = {_usual(re.sub("[_-]", "", word)) for word in _IN_NAME.findall(name.lower())}
    return found.pop() if len(found) == 1 else ""


def split_in_folders(names: Collection[str]) -> str:
    """Of the first that is a split's name and no more, but for a year."""
    plain = (name.lower().rstrip("0123456789") for name in names)
    return next((SPLITS[name] for name in plain if name in SPLITS), "")


def _usual(split: str) -> str:
    return SPLITS.get(split.lower(), split.lower())
