"""A query once it has been read: things that a photo must show, and how they must be linked."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from relsage.lexicon.matching import alike, covers

ANY = "*"


@dataclass(eq=False)
class Thing:
    """From `least` to `most` objects, each with one of the `labels` and with all of the `links`."""

    labels: tuple[str, ...]  # none: any
    least: int = 1
    most: int | None = None
    links: list["Link"] = field(default_factory=list)
    words: str = ""  # as it was typed, with its adjectives
    narrower: dict[str, str] = field(default_factory=dict)
    """For a label that stands in for what was typed, that word: `girl` for `person`."""

    def fits(self, label: str) -> bool:
        return not self.labels or any(
            covers(self.narrower.get(own, own), label) or alike(own, label) for own in self.labels
        )

    @property
    def is_denied(self) -> bool:
        return self.least == 0

    def family(self, *, denied: bool = True) -> Iterator["Thing"]:
        """Itself, and all that hangs on it; perhaps without what must be absent."""
        if denied or not self.is_denied:
            yield self
            for link in self.links:
                yield from link.other.family(denied=denied)

    def __str__(self) -> str:
        return self.described(self._count)

    def described(self, count: str) -> str:
        text = f"{count} {' or '.join(self.labels) or 'anything'}".strip()
        for number, link in enumerate(self.links):
            text += f"{', ' if number or link.reversed else ' '}{link}"
        return text

    @property
    def _count(self) -> str:
        if self.most is None:
            return f"at least {self.least}" if self.least > 1 else ""
        if self.least == self.most:
            return f"exactly {self.least}" if self.least else "no"
        return f"{self.least} to {self.most}" if self.least else f"at most {self.most}"


@dataclass(eq=False)
class Link:
    """Its owner is the subject, or with `reversed` the object, of one of the `predicates`."""

    predicates: tuple[str, ...]  # none: any
    other: Thing
    reversed: bool = False
    words: str = ""  # as it was typed

    def __str__(self) -> str:
        verbs = {predicate.split()[0] for predicate in self.predicates}
        one_verb = len(verbs) == 1 < len(self.predicates)
        verb = verbs.pop() if one_verb else " or ".join(self.predicates) or "any relation to"
        negated = self.other.most == 0 and not self.reversed
        other = self.other.described("") if negated else str(self.other)
        other = f"({other})" if self.other.links else other
        return f"{other} {verb} it" if self.reversed else f"{'not ' * negated}{verb} {other}"


@dataclass(eq=False)
class Query:
    text: str
    things: list[Thing] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """Words that boxes and labels cannot vouch for."""
    unknown_labels: list[str] = field(default_factory=list)
    """Nouns that none of the known labels answers to."""
    notes: list[str] = field(default_factory=list)
    """A sentence for each word that was not taken as it stands."""

    def __str__(self) -> str:
        return " AND ".join(map(str, self.things))

    @property
    def all_things(self) -> list[Thing]:
        return [each for thing in self.things for each in thing.family()]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for thing in self.all_things for label in thing.labels))

    @property
    def links(self) -> list[Link]:
        return [link for thing in self.all_things for link in thing.links]

    @property
    def as_seen(self) -> str:
        """What a matching photo shows, in the user's words, for a model of images and text."""
        return " and ".join(_as_seen(thing) for thing in self.things if not thing.is_denied)


def _as_seen(thing: Thing) -> str:
    own, links = thing.words or "something", [x for x in thing.links if not x.other.is_denied]
    clauses = [
        f"with {_as_seen(link.other)} {link.words} it"
        if link.reversed
        else f"{link.words} {_as_seen(link.other) if link.other.words else ''}".strip()
        for link in links
    ]
    return f"{own} {' and '.join(clauses)}".strip()
