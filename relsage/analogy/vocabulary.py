"""What is declared about functors."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, cast, get_args

from relsage.analogy.core.layout import COMMUTATIVE, FUNCTION, SYMMETRIC, UBIQUITOUS
from relsage.analogy.lisp import Forms, Predicate, is_lisp, read_forms
from relsage.analogy.sexpr import Expression, Term, brief, place, read_placed
from relsage.errors import InputError

Kind = Literal["relation", "attribute", "function", "logical"]
FLAGS = ("symmetric", "commutative", "n-ary", "ubiquitous")

Declared = dict[str, int]
"""The node flags of each functor that has any. Shared, and never changed."""


@dataclass(frozen=True)
class Functor:
    """`arity` is the most arguments that it takes, unless it is None or the functor is n-ary."""

    name: str
    kind: Kind = "relation"
    arity: int | None = None
    symmetric: bool = False
    commutative: bool = False
    n_ary: bool = False
    ubiquitous: bool = False

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            kinds = ", ".join(get_args(Kind))
            raise InputError(f"{brief(self.name)}: {brief(self.kind)} is not a kind ({kinds})")
        if self.symmetric and (self.n_ary or self.arity not in (None, 2)):
            raise InputError(
                f"{brief(self.name)}: a symmetric functor takes two arguments; "
                "for any order of more, declare it commutative"
            )


class Vocabulary(Mapping[str, Functor]):
    """Functors by name. One that is not declared is a plain relation of any arity."""

    def __init__(self, functors: Iterable[Functor] = ()) -> None:
        self._functors: dict[str, Functor] = {}
        for functor in functors:
            if self._functors.setdefault(functor.name, functor) != functor:
                raise InputError(f"{brief(functor.name)} is declared twice, differently")
        self.flags = {name: flags for name, each in self.items() if (flags := _node_flags(each))}
        self.arities = {
            name: functor.arity
            for name, functor in self.items()
            if functor.arity is not None and not functor.n_ary
        }

    @classmethod
    def parse(cls, text: str) -> "Vocabulary":
        """Read `(name kind arity flag...)` entries, bare or within `(vocabulary ...)`.

        The text may also be that of one of SME's own vocabulary files.
        """
        if is_lisp(text):
            return cls().with_forms(read_forms(text))
        functors: list[Functor] = []
        for term, offset in read_placed(text):
            wrapped = term[:1] == ("vocabulary",) and all(isinstance(t, tuple) for t in term[1:])
            try:
                functors += map(_declaration, term[1:] if wrapped else [term])
            except InputError as error:
                raise InputError(f"{place(text, offset)}: {error}") from None
        return cls(functors)

    def with_forms(self, forms: Forms) -> "Vocabulary":
        """With what one of SME's files declares."""
        if not (forms.predicates or forms.ubiquitous):
            return self
        known = dict(Vocabulary([*self.values(), *map(_predicate, forms.predicates)]))
        for name in sorted(forms.ubiquitous):
            known[name] = replace(known.get(name, Functor(name)), ubiquitous=True)
        return Vocabulary(known.values())

    def for_microtheory(self, facts: list[Term]) -> "Vocabulary":
        """With what Cyc's names say of the functors that are not declared, in any letter case."""
        known, waiting = dict(self), list(facts)
        while waiting:
            if isinstance(term := waiting.pop(), str) or not term:
                continue
            waiting += term[1:]
            name = str(term[0])
            if name in known:
                continue
            if name.lower() in self:
                known[name] = replace(self[name.lower()], name=name)
            elif name in ("and", "or", "TheSet"):
                known[name] = Functor(name, "logical", commutative=True, n_ary=True)
            elif name.endswith("Fn"):
                known[name] = Functor(name, "function")
        return Vocabulary(known.values())

    def __getitem__(self, name: str) -> Functor:
        return self._functors[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functors)

    def __len__(self) -> int:
        return len(self._functors)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} functors>"


def as_vocabulary(vocabulary: Vocabulary | str | None) -> Vocabulary:
    if isinstance(vocabulary, str):
        return _parsed(vocabulary)
    return _UNDECLARED if vocabulary is None else vocabulary


def agreed(*parties: tuple[Iterable[str], Declared]) -> Declared:
    """The declarations of cases that are to meet, each given as (functors used, declarations).

    A functor must be used as the others declare it, or scores would depend on the side it is on.
    """
    tables = list({id(own): own for _, own in parties}.values()) or [_UNDECLARED.flags]
    if all(table == tables[0] for table in tables[1:]):
        return tables[0]
    joint = {functor: flags for table in tables for functor, flags in table.items()}
    for functors, own in parties:
        for functor in functors:
            if own.get(functor) != joint.get(functor):
                raise InputError(
                    f"{brief(functor)} is declared for one case, and differently or not at all "
                    "for another; make them with the same vocabulary"
                )
    return joint


def _node_flags(functor: Functor) -> int:
    order = SYMMETRIC if functor.symmetric else COMMUTATIVE * functor.commutative
    return order | FUNCTION * (functor.kind == "function") | UBIQUITOUS * functor.ubiquitous


def _declaration(term: Term) -> Functor:
    words = [word for word in term if isinstance(word, str)] if isinstance(term, Expression) else []
    if len(words) < max(3, len(term)) or not words[2].isdecimal() or len(words[2]) > 6:
        raise InputError(f"expected (name kind arity flag...), got {brief(term)}")
    name, kind, arity, *flags = words
    if strays := [flag for flag in flags if flag not in FLAGS]:
        raise InputError(f"{brief(name)}: {brief(strays[0])} is not a flag ({', '.join(FLAGS)})")
    return Functor(name, cast(Kind, kind), int(arity), *(flag in flags for flag in FLAGS))


def _predicate(predicate: Predicate) -> Functor:
    name, kind, arity, on = predicate
    is_set = kind == "set" or "set?" in on
    return Functor(
        name,
        cast(Kind, "relation" if kind in ("predicate", "taxonomy", "set") else kind),
        arity,
        symmetric="symmetric?" in on,
        commutative=is_set or "commutative?" in on,
        n_ary=is_set or "n-ary?" in on,
    )


_UNDECLARED = Vocabulary()
_parsed = lru_cache(16)(Vocabulary.parse)
