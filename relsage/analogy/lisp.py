"""The forms in SME's own files: descriptions (.dgr), microtheories (.meld) and vocabularies (.vcb).

Nothing is evaluated. A form that is not one of these is an error, and never taken for a fact.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from relsage.analogy.core.layout import MAX_DEPTH
from relsage.analogy.sexpr import Expression, Placed, Term, brief, place, read_placed, write_term
from relsage.errors import InputError, LimitError

_OPENINGS = re.compile(r'#\||"(?:[^"\\]|\\.)*"|;[^\n\r]*', re.DOTALL)
_COMMENT_ENDS = re.compile(r"#\||\|#")
_OWN_FORM = re.compile(
    r"(?:^|\r)[ \t\ufeff]*\(\s*(?:[\w-]+::?)?"
    r'(?:(?:defdescription|defpredicate|in-microtheory)\s|in-package\s+[:#"])',
    re.IGNORECASE | re.MULTILINE,
)
_WITHOUT_EFFECT = {"in-package", "defentity", "defsmetype"}
_DESCRIPTION_KEYS = {"entities", "expressions", "probabilities", "documentation", "notes"}


class Description(NamedTuple):
    name: str
    facts: list[Term]
    probabilities: Sequence[Any] | None = None


class Predicate(NamedTuple):
    name: str
    kind: str
    arity: int
    switches: frozenset[str]  # those that are on, such as "commutative?"


class Forms(NamedTuple):
    descriptions: list[Description]
    microtheories: dict[str, list[Term]]
    predicates: list[Predicate]
    ubiquitous: set[str]


def is_lisp(text: str) -> bool:
    return bool(_OWN_FORM.search(text))


def read_forms(text: str, microtheory: str | None = None) -> Forms:
    """Bare facts go to `microtheory`, until the text opens one of its own."""
    forms = Forms([], {}, [], set())
    for term, offset in _terms(text):
        try:
            microtheory = _add_form(forms, term, microtheory)
        except InputError as error:
            raise type(error)(f"{place(text, offset)}: {error}") from None
    return forms


def _terms(text: str) -> Iterator[Placed]:
    """Block comments nest. They are blanked, so that places stay as they are."""
    pieces, done, position = list[str](), 0, 0
    while found := _OPENINGS.search(text, position):
        position, depth = found.end(), int(found.group() == "#|")
        while depth:
            if not (end := _COMMENT_ENDS.search(text, position)):
                raise InputError(f"{place(text, found.start())}: this '#|' is never closed")
            position, depth = end.end(), depth + (1 if end.group() == "#|" else -1)
        if found.group() == "#|":
            comment = text[found.start() : position]
            pieces += text[done : found.start()], re.sub(r"[^\r\n]", " ", comment)
            done = position
    return read_placed("".join([*pieces, text[done:]]), MAX_DEPTH + 3)


def _add_form(forms: Forms, term: Term, microtheory: str | None) -> str | None:
    """Returns the microtheory that is open after it."""
    if isinstance(term, str) or not term:
        raise InputError(f"{brief(term)} is outside any form")
    head = _word(term[0])
    if head == "in-microtheory" and len(term) > 1:
        return _name(term[1])
    if head == "defdescription":
        forms.descriptions.append(_description(_lowered(term)))
    elif head == "defpredicate":
        forms.predicates.append(_predicate(_lowered(term)))
    elif head == "defubiquitous-predicate":
        forms.ubiquitous.update(_name(name).lower() for name in term[1:])
    elif head == "ist-information" and len(term) == 3:
        forms.microtheories.setdefault(_name(term[1]), []).append(_from_cyc(term[2]))
    elif head not in _WITHOUT_EFFECT:
        if microtheory is None:
            raise InputError(f"{brief(term)} is neither a description nor a declaration")
        forms.microtheories.setdefault(microtheory, []).append(_from_cyc(term))
    return microtheory


def _word(term: Term) -> str:
    """A symbol without its package or its colon. A list is no word."""
    return term.rpartition(":")[2].lower() if isinstance(term, str) else ""


def _name(term: Term) -> str:
    return term if isinstance(term, str) else write_term(term)


def _lowered(term: Any) -> Any:
    """Lisp reads `Water` and `water` as one symbol."""
    return term.lower() if isinstance(term, str) else Expression(map(_lowered, term))


def _list(term: Term, what: str) -> list[Term]:
    if isinstance(term, str) and term != "nil":
        raise InputError(f"{what} should be a list, not {brief(term)}")
    return [] if isinstance(term, str) else list(term)


def _description(form: Expression) -> Description:
    if len(form) < 2:
        raise InputError("a description starts with its name")
    name = _name(form[1])
    values: dict[str, Term] = {}
    entries, parts = [], iter(form[2:])
    for position, part in enumerate(parts):
        if _word(part) in _DESCRIPTION_KEYS:
            values[_word(part)] = next(parts, "nil")
        elif not isinstance(part, str):
            entries.append(part)
        elif position:  # the first may be a documentation string
            raise InputError(f"{brief(name)}: {brief(part)} is neither a fact nor a keyword")
    listed = _list(values.get("expressions", "nil"), "expressions")
    probabilities = _list(values.get("probabilities", "nil"), "probabilities")
    entities = set(_list(values.get("entities", "nil"), "entities"))
    return Description(name, _facts([*listed, *entries], entities), probabilities or None)


def _facts(entries: list[Term], entities: set[Term]) -> list[Term]:
    """An entry `((greater a b) :name more)` lets any other say `more` for it, earlier ones too.

    A list that is among the `entities` is one entity, named by its text.
    """
    facts, named = [], dict[Term, Term]()
    for entry in entries:
        has_name = not isinstance(entry, str) and len(entry) == 3 and entry[1] == ":name"
        facts.append(entry[0] if has_name else entry)
        if has_name:
            named[entry[2]] = entry[0]
    done: dict[str, Term] = {}

    def replaced(term: Term, depth: int) -> Term:
        if depth > 2 * MAX_DEPTH:
            raise LimitError(f"named expressions contain each other, or nest over {MAX_DEPTH} deep")
        if not isinstance(term, str):
            if term in entities:
                return _name(term)
            return Expression((*map(_name, term[:1]), *(replaced(t, depth + 1) for t in term[1:])))
        if term in named and term not in done:
            done[term] = replaced(named[term], depth + 1)
        return done.get(term, term)

    return [replaced(fact, 0) for fact in facts]


def _from_cyc(term: Term) -> Term:
    """`(isa x Dog)` is the attribute `(Dog x)`, and a compound functor is named by its text."""
    if isinstance(term, str) or not term:
        return term
    if term[0] == "isa" and len(term) == 3:
        return Expression((_name(term[2]), _from_cyc(term[1])))
    return Expression((_name(term[0]), *map(_from_cyc, term[1:])))


def _predicate(form: Expression) -> Predicate:
    if len(form) < 4 or len(form) % 2 or not (_word(form[1]) and _word(form[3])):
        raise InputError(f"expected (defpredicate name (argument...) kind ...), got {brief(form)}")
    options = zip(form[4::2], form[5::2], strict=True)
    switches = frozenset(_word(key) for key, value in options if value not in ("nil", ()))
    return Predicate(str(form[1]), _word(form[3]), len(_list(form[2], "arguments")), switches)
