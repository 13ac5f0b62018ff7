"""What a model or a page may say of a file: enough to recognize it, and not where it lay."""

import re
from pathlib import Path, PureWindowsPath

CONTROLS = "\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
"""For a character class: what steers a terminal, breaks a line or reverses text."""
_NOT_IN_NAMES = re.compile(f'[{CONTROLS}<>:"/\\\\|?*]')


def safe_name(word: str) -> str:
    """A user's word as part of a file name that any system takes, and shows as it is."""
    return _NOT_IN_NAMES.sub("_", word)


def file_name(path: str | Path) -> str:
    """Without folders, by either kind of slash, and without a URI's query."""
    text = str(path)
    address = text.partition("?")[0] if "://" in text else text
    name = address.replace("\\", "/").rpartition("/")[2]
    return name.encode(errors="backslashreplace").decode()


def name_to_share(path: str | Path) -> str:
    """A path that stays under the current folder is kept, and any other gives only its name."""
    parsed = PureWindowsPath(path)
    leads_elsewhere = parsed.anchor or {"..", "~"} & {*parsed.parts} or "://" in str(path)
    return file_name(path) if leads_elsewhere else str(path)
