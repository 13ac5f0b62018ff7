"""S-expressions, to and from nested tuples of strings."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from relsage.analogy.core.layout import MAX_DEPTH
from relsage.errors import InputError, LimitError

_BARE = r'[^\s()";\ufeff]+'
_TOKEN = re.compile(rf'[()]|{_BARE}|"[^"\\]*(?:\\.[^"\\]*)*"|;[^\n\r]*|"', re.DOTALL)
_is_bare = re.compile(_BARE).fullmatch


class Expression(tuple["Term", ...]):
    """A tuple, (functor, argument, ...), that prints as an s-expression."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"({' '.join(map(write_term, self))})"


Term: TypeAlias = str | Expression


class Placed(NamedTuple):
    term: Term
    offset: int


def write_term(term: Term) -> str:
    """Text that reads back as the same term. A name is quoted only where it has to be."""
    if isinstance(term, Expression):
        return repr(term)
    return term if _is_bare(term) else '"' + re.sub(r'["\\]', r"\\\g<0>", term) + '"'


def place(text: str, offset: int) -> str:
    lines = re.split(r"\r\n|\r|\n", text[:offset].removeprefix("\ufeff"))
    return f"line {len(lines)}, column {len(lines[-1]) + 1}"


def read_placed(text: str, max_depth: int = MAX_DEPTH) -> Iterator[Placed]:
    """The top-level terms of a text, each with where it starts."""
    lists: list[tuple[list[Term], int]] = []
    for found in _TOKEN.finditer(text):
        token, offset = found.group(), found.start()
        term: Term = token
        if token == "(":
            if len(lists) == max_depth:
                raise LimitError(f"{place(text, offset)}: nested over {MAX_DEPTH} deep")
            lists.append(([], offset))
            continue
        if token == ")":
            if not lists:
                raise InputError(f"{place(text, offset)}: this ')' closes nothing")
            terms, offset = lists.pop()
            term = Expression(terms)
        elif token == '"':
            raise InputError(f"{place(text, offset)}: this quote is never closed")
        elif token[0] == '"':
            term = re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL)
        elif token[0] == ";":
            continue
        if lists:
            lists[-1][0].append(term)
        else:
            yield Placed(term, offset)
    if lists:
        raise InputError(f"{place(text, lists[0][1])}: this '(' is never closed")


def read_terms(text: str) -> list[Term]:
    """Every top-level term of a text, which may wrap its cases in a few lists of its own."""
    return [placed.term for placed in read_placed(text, MAX_DEPTH + 8)]


def brief(term: object) -> str:
    """A term, cut to fit in a one-line message."""
    text = repr(term).replace("\n", "\\n").replace("\r", "\\r")
    return text if len(text) <= 60 else text[:57] + "..."
