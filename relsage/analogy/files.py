"""Cases and vocabularies from files: SME's own, or text as `parse` takes it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relsage.analogy.case import Case, lisp_cases, only_case
from relsage.analogy.lisp import is_lisp
from relsage.analogy.vocabulary import Vocabulary, as_vocabulary
from relsage.errors import InputError

File = str | os.PathLike[str]


def read_vocabulary(path: File) -> Vocabulary:
    """The declarations in a file, such as a .vcb."""
    with _text_of(path) as text:
        if not (vocabulary := Vocabulary.parse(text)):
            raise InputError("declares no functor")
        return vocabulary


def read_cases(path: File, vocabulary: Vocabulary | File | None = None) -> dict[str, Case]:
    """The cases in a file, such as a .dgr or a .meld, by name. Bare facts take the file's name.

    The vocabulary may also be given as its text, or its file's path.
    """
    vocabulary = _given(vocabulary)
    name, is_meld = Path(path).stem, Path(path).suffix.lower() in (".meld", ".krf")
    with _text_of(path) as text:
        if is_meld or is_lisp(text):
            cases = lisp_cases(text, vocabulary, name if is_meld else None)
        else:
            case = Case.parse(text, vocabulary)
            cases = {name: case} if len(case) else {}
        if not cases:
            raise InputError("holds no case")
        return cases


def read_case(path: File, vocabulary: Vocabulary | File | None = None) -> Case:
    """The one case in a file."""
    cases = read_cases(path, vocabulary)
    with _blamed_on(path):
        return only_case(cases)


def _given(vocabulary: Vocabulary | File | None) -> Vocabulary:
    if isinstance(vocabulary, os.PathLike) or (
        isinstance(vocabulary, str) and _is_path(vocabulary)
    ):
        return read_vocabulary(vocabulary)
    with _blamed_on("the vocabulary"):
        return as_vocabulary(vocabulary)


def _is_path(text: str) -> bool:
    """Declarations start with a parenthesis, or with a comment."""
    return text.lstrip("\ufeff \t\r\n")[:1] not in ("", "(", ";", "#")


@contextmanager
def _text_of(path: File) -> Iterator[str]:
    with _blamed_on(path):
        content = Path(path).expanduser().read_bytes()
        yield content.decode(json.detect_encoding(content))


@contextmanager
def _blamed_on(path: File) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror or error}") from None
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
