"""What every reader shares: opening text, decoding JSON, limits, and saying where a fault is."""

import csv
import difflib
import io
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from relsage.errors import InputError, LimitError

MAX_JSON_BYTES = 2 << 30
"""The longest piece of text that is read whole: a JSON document, or one line of a file."""

Record = TypeVar("Record", bound=msgspec.Struct)
Value = TypeVar("Value")
Fields = dict[str, msgspec.Raw]
"""A JSON object whose values are not decoded yet."""

Json = bytes | str | msgspec.Raw

# Unicode's encodings are told by the first bytes, which are right more often.
_XML_ENCODING = re.compile(
    rb"""(?i)\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf|(?:us-)?ascii)([\w.-]+)"""
)

# Other tools' words for a key, which likeness of spelling would not give away.
_OTHER_WORDS = {
    "score": {"confidence", "conf", "probability", "prob"},
    "mask": {"segmentation", "rle"},
    "segmentation": {"mask"},
    "image": {"file_name", "filename", "file", "path", "image_path", "image_id", "img", "photo"},
    "objects": {"annotations", "boxes", "detections", "instances"},
    "relations": {"rels", "triples", "triplets", "edges"},
    "rel_annotations": {"relations", "relationships"},
}


class located:
    """Put a file's or a record's name before whatever goes wrong in the block.

    It is entered for every record, and a class costs a quarter of what a generator does.
    """

    __slots__ = ("place",)

    def __init__(self, place: object) -> None:
        self.place = place

    def __enter__(self) -> "located":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            return
        place = self.place
        if isinstance(error, RecursionError):
            raise LimitError(
                f"{place}: nested too deeply; the limit is about 1,000 levels"
            ) from None
        if isinstance(error, OverflowError):
            raise InputError(f"{place}: a number is too large") from error
        if isinstance(error, UnicodeError):
            raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from error
        if isinstance(error, OSError):
            raise InputError(f"{place}: cannot read: {error.strerror or error}") from error
        if isinstance(error, InputError | msgspec.DecodeError | csv.Error):
            # msgspec wraps what a struct's own checks raise.
            past_limit = isinstance(error, LimitError) or isinstance(error.__cause__, LimitError)
            raise (LimitError if past_limit else InputError)(f"{place}: {error}") from error


def read_lines(path: Path) -> Iterator[str]:
    """A text file's lines, one at a time."""
    with path.open("rb") as file:
        declared = _XML_ENCODING.match(start := file.peek(256))
        name = declared[1].decode() if declared else json.detect_encoding(start[:4])
        try:
            # What says GB2312 is often written in a superset of it.
            with io.TextIOWrapper(file, "gb18030" if name.lower() == "gb2312" else name) as text:
                while line := text.readline(MAX_JSON_BYTES):
                    if len(line) == MAX_JSON_BYTES:
                        raise LimitError(f"a line is over the limit of {MAX_JSON_BYTES >> 30} GB")
                    yield line
        except (LookupError, UnicodeError) as error:
            if not declared:
                raise
            raise InputError(f"it cannot be read as {name}, which it declares") from error


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise LimitError(f"over the limit of {MAX_JSON_BYTES >> 30} GB, which only .jsonl may pass")


def load(path: Path, kind: Any) -> Any:
    """Decode a JSON file that accompanies the one being read."""
    with located(path.name):
        check_size(path)
        return decode(path.read_bytes(), kind)


def decode(text: Json, kind: Any) -> Any:
    """Decode JSON as `kind`. Numbers may be quoted."""
    try:
        return _decoder(kind).decode(text)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        pass
    # Python writes NaN into JSON. Quoted, it gets as far as a check that can name its record.
    try:
        value = json.loads(text if isinstance(text, str) else bytes(text), parse_constant=str)
    except ValueError as error:
        # Where there is only one line, "line 1" would contradict the file's own line number.
        raise InputError(f"not valid JSON: {error}".replace(" line 1 ", " ")) from error
    return _decoder(kind).decode(msgspec.json.encode(value))


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, strict=False)


def decode_record(text: Json, kind: type[Record]) -> Record:
    """Decode a JSON object that may have other keys, but no misspelled ones.

    If `kind` has `extras`, that gets the keys that are neither its fields nor in its `IGNORED`.
    """
    fields = decode(text, Fields)
    others = _own_keys(tuple(fields), kind)
    record: Any = decode(text, kind)
    if others:
        record.extras |= {key: decode(fields[key], Any) for key in others}
    return cast(Record, record)


def decode_records(texts: Sequence[Json], name: str, kind: type[Record]) -> list[Record]:
    """As `decode_record`, and far quicker where no record has a key of the user's own."""
    with suppress(msgspec.DecodeError):
        return list(map(_decoder(_without_own_keys(kind)).decode, texts))
    records = []
    for position, text in enumerate(texts):
        with located(f"{name}[{position}]"):
            records.append(decode_record(text, kind))
    return records


@cache
def _without_own_keys(kind: Any) -> Any:
    ignored = [(key, Any, None) for key in kind.IGNORED]
    return msgspec.defstruct(kind.__name__, ignored, bases=(kind,), forbid_unknown_fields=True)


@lru_cache(maxsize=256)
def _own_keys(keys: tuple[str, ...], kind: Any) -> list[str]:
    known = kind.__struct_encode_fields__
    check_spelling(keys, known)
    if "extras" not in known:
        return []
    return [key for key in keys if key not in (*known, *kind.IGNORED)]


def check_spelling(keys: tuple[str, ...], known: tuple[str, ...]) -> None:
    """Refuse a stray key that stands where a known one is missing: its data would be lost."""
    for name, key in mistakable(keys, known).items():
        remedy = f'If it is your own, add "{name}": null'
        raise InputError(f"unknown key {key!r}; did you mean {name!r}? {remedy}")


@lru_cache(maxsize=256)
def mistakable(keys: tuple[str, ...], known: tuple[str, ...]) -> dict[str, str]:
    """The known keys that are missing, and the stray key that could be meant for each."""
    missing, strays = [n for n in known if n not in (*keys, "extras")], sorted({*keys} - {*known})
    return {name: key for name in missing for key in strays if _could_mean(key.lower(), name)}


def _could_mean(key: str, name: str) -> bool:
    return (
        key in _OTHER_WORDS.get(name, ())
        or sorted(key) == sorted(name)
        or bool(difflib.get_close_matches(key, [name], cutoff=0.8))
    )


def look_up(table: dict[Any, Value] | Sequence[Value], key: Any, what: str) -> Value:
    """The entry for an id. A negative id does not count from the end."""
    if (key in table) if isinstance(table, dict) else (0 <= key < len(table)):
        return table[key]
    raise InputError(f"there is no {what} with id {key!r} among the {len(table)} listed")


def remark(path: str | Path, what: str, places: Sequence[str]) -> None:
    """Tell the user once about something that befell several records."""
    if places:
        others = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
        logging.getLogger("relsage").warning(f"{path}: {what}: {places[0]}{others}")
