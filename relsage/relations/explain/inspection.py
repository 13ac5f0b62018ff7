"""What a model has learned, as data that also prints well."""

import msgspec
import numpy as np

from relsage.qualitative.pair_definitions import ROLES
from relsage.qualitative.pair_facts import PairFact
from relsage.relations.pools.records import Group, Source, named_sources
from relsage.relations.pools.store import RelationPools

_SHOWN_FROM = 0.2  # the paper's cutoff


class Item(msgspec.Struct, frozen=True):
    """A generalization, or an outlier if it has one example. Exact labels are among its facts."""

    id: int
    predicate: str
    labels: tuple[str, str] | None
    examples: int
    taught: bool
    sources: list[Source]
    dataset: str = ""

    def __str__(self) -> str:
        subject, object_ = self.labels or ("*", "*")
        kind = "taught example" if self.taught else "outlier"
        if self.examples > 1:
            kind = f"generalization of {self.examples:,} examples"
        origin = f" from {self.dataset}" if self.dataset else ""
        return f"item {self.id}, {subject} {self.predicate} {object_}: {kind}{origin}"

    @property
    def brief(self) -> str:
        return (
            f"{' / '.join(self.labels) if self.labels else f'item {self.id}'} ({self.examples:,})"
        )

    @property
    def images(self) -> list[str]:
        return list(dict.fromkeys(source.image for source in self.sources if source.image))


class ItemFact(msgspec.Struct, frozen=True):
    fact: str
    words: str
    probability: float


class Contents(msgspec.Struct, frozen=True):
    item: Item
    facts: list[ItemFact]  # most probable first; of a ladder, the rungs that say something new


class Pool(msgspec.Struct, frozen=True):
    predicate: str
    examples: int
    generalizations: int
    outliers: int
    taught: int
    largest: list[Contents]


class Inspection(msgspec.Struct, frozen=True):
    pools: list[Pool]

    def __str__(self) -> str:
        lines = []
        for pool in self.pools:
            taught = f", {pool.taught:,} taught" if pool.taught else ""
            lines.append(
                f"{pool.predicate}: {pool.examples:,} examples{taught}, in "
                f"{pool.generalizations:,} generalizations and {pool.outliers:,} outliers"
            )
            for contents in pool.largest:
                lines.append(f"  {contents.item}")
                if contents.item.images:
                    lines.append(f"    seen in {', '.join(contents.item.images)}")
                lines += [f"    {f.probability:.2f}  {f.words}  {f.fact}" for f in contents.facts]
        return "\n".join(lines) or "The model has learned nothing yet."


def inspect(pools: RelationPools, predicate: str | None, items: int) -> Inspection:
    groups, sizes = pools.groups, pools.rough.items.sizes
    order = np.lexsort((-sizes, -groups.taught, groups.pool))
    names = pools.symbols.pools.words
    members = np.split(order, np.searchsorted(groups.pool[order], np.arange(1, len(names))))
    chosen = range(len(names)) if predicate is None else [pools.symbols.pool_named(predicate)]
    views = [
        Pool(
            names[pool],
            int(sizes[own].sum()),
            int((sizes[own] > 1).sum()),
            int((sizes[own] == 1).sum()),
            int(groups.taught[own].sum()),
            [_contents(pools, item) for item in own[:items]],
        )
        for pool in chosen
        if len(own := members[pool])
    ]
    return Inspection(sorted(views, key=lambda pool: (pool.predicate == names[0], -pool.examples)))


def describe_item(pools: RelationPools, position: int) -> Item:
    items, labels = pools.rough.items, pools.symbols.labels.words
    pool, subject, object_, taught, dataset = map(int, Group.of(items.groups[position]))
    return Item(
        int(items.ids[position]),
        pools.symbols.pools.words[pool],
        None if pools.symbols.exact_labels else (labels[subject], labels[object_]),
        int(items.sizes[position]),
        bool(taught),
        named_sources(pools.rough.sources(position), pools.images.words),
        "" if taught else pools.datasets.words[dataset],
    )


def wording(fact: PairFact, labels: tuple[str, str] | None) -> str:
    """The fact in English, calling the two objects by their labels where those tell them apart."""
    names = dict(zip(ROLES, labels if labels and labels[0] != labels[1] else ROLES, strict=True))
    return fact.wording.format(*(f"the {names[role]}" for role in fact.arguments))


def _contents(pools: RelationPools, position: int) -> Contents:
    item = describe_item(pools, position)
    shares = (pools.edited_counts(np.array([position]))[0] / item.examples).tolist()
    edited = {edit.fact for edit in pools.edits if edit.item == item.id}
    facts = pools.symbols.facts
    shown = []
    for number, (fact, share) in enumerate(zip(facts, shares, strict=True)):
        next_rung = number + 1 < len(facts) and facts[number + 1].ladder == fact.ladder
        implied = next_rung and shares[number + 1] >= min(share, 0.5)
        floor = 0.5 if fact.rung else _SHOWN_FROM
        if number in edited or (share >= floor and not implied and not fact.is_role):
            shown.append(ItemFact(fact.name, wording(fact, item.labels), round(share, 4)))
    return Contents(item, sorted(shown, key=lambda fact: -fact.probability))
