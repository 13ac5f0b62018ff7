"""What every reader shares: opening text, decoding JSON, limits, and saying where a fault is."""

import difflib
import io
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from relsage.errors import InputError, LimitError

MAX_JSON_BYTES = 2 << 30
"""The longest piece of text that is read whole: a JSON document, or one line of a file."""

Value = TypeVar("Value")
Fields = dict[str, msgspec.Raw]
"""A JSON object whose values are not decoded yet."""

Json = bytes | str | msgspec.Raw

# Other tools' words for a key, which likeness of spelling would not give away.
_OTHER_WORDS = {
    "score": {"confidence", "conf", "probability", "prob"},
    "mask": {"segmentation", "rle"},
    "image": {"file_name", "filename", "file", "path", "image_path", "image_id", "img", "photo"},
    "objects": {"annotations", "boxes", "detections", "instances"},
    "relations": {"rels", "triples", "triplets", "edges"},
    "rel_annotations": {"relations", "relationships"},
}


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's or a record's name before whatever goes wrong in the block."""
    try:
        yield
    except RecursionError:
        raise LimitError(f"{place}: nested too deeply; the limit is about 1,000 levels") from None
    except UnicodeError as error:
        raise InputError(f"{place}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{place}: cannot read: {error.strerror or error}") from error
    except (InputError, msgspec.DecodeError) as error:
        # msgspec wraps what a struct's own checks raise.
        past_limit = isinstance(error, LimitError) or isinstance(error.__cause__, LimitError)
        raise (LimitError if past_limit else InputError)(f"{place}: {error}") from error


def read_lines(path: Path) -> Iterator[str]:
    """A text file's lines, one at a time."""
    with path.open("rb") as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))
        while line := text.readline(MAX_JSON_BYTES):
            if len(line) == MAX_JSON_BYTES:
                raise LimitError(f"a line is over the limit of {MAX_JSON_BYTES >> 30} GB")
            yield line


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
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        pass
    # Python writes NaN into JSON. Quoted, it gets as far as a check that can name its record.
    try:
        value = json.loads(text if isinstance(text, str) else bytes(text), parse_constant=str)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from error
    return msgspec.json.decode(msgspec.json.encode(value), type=kind, strict=False)


def check_spelling(keys: Collection[str], known: Collection[str]) -> None:
    """Refuse a stray key that stands where a known one is missing: its data would be lost."""
    missing = [name for name in known if name not in keys]
    for key in keys:
        if key not in known:
            meant = [name for name in missing if key.lower() in _OTHER_WORDS.get(name, ())]
            if meant := meant or difflib.get_close_matches(key.lower(), missing, 1, 0.8):
                raise InputError(f"unknown key {key!r}; did you mean {meant[0]!r}?")


def look_up(table: Mapping[Any, Value] | Sequence[Value], key: Any, what: str) -> Value:
    """The entry for an id. A negative id does not count from the end."""
    if key in (table if isinstance(table, Mapping) else range(len(table))):
        return table[key]
    raise InputError(f"there is no {what} with id {key!r} among the {len(table)} listed")
