"""What a sketch model has learned, in words."""

from collections.abc import Sequence

import msgspec
import numpy as np

from relsage.qualitative.sketches.facts import Fact, gist
from relsage.sketch.state import State

FACTS_SHOWN = 8


class ItemView(msgspec.Struct, frozen=True):
    """A generalization, or an outlier (of size 1)."""

    id: int
    size: int  # the parts merged into it
    weight: float
    sources: tuple[str, ...]  # the first few drawings that they came from
    case: str  # the facts at or above the cutoff, for `Case.parse`
    facts: tuple[tuple[str, float], ...]  # the gist of those in words, with probabilities

    def heading(self) -> str:
        kind = f"generalization {self.id} of {self.size} parts"
        return f"{kind if self.size > 1 else f'outlier {self.id}'}, weight {self.weight:.2f}"


class PoolView(msgspec.Struct, frozen=True):
    level: int
    generalizations: int
    outliers: int
    largest: tuple[ItemView, ...]


class LabelView(msgspec.Struct, frozen=True):
    label: str
    examples: int
    pools: tuple[PoolView, ...]


class SketchInspection(msgspec.Struct, frozen=True):
    labels: tuple[LabelView, ...]

    def __str__(self) -> str:
        lines = []
        for label in self.labels:
            lines.append(f"{label.label}: learned from {label.examples}")
            for pool in label.pools:
                counts = f"generalizations {pool.generalizations}, outliers {pool.outliers}"
                lines.append(f"  level {pool.level}: {counts}")
                for item in pool.largest:
                    lines.append(f"    {item.heading()}")
                    lines += [f"      {p:.2f}  {words}" for words, p in item.facts[:FACTS_SHOWN]]
                    if len(item.facts) > FACTS_SHOWN:
                        lines.append(f"            and {len(item.facts) - FACTS_SHOWN} more")
        return "\n".join(lines) or "no labels yet"


def inspect(state: State, label: str | None, items: int) -> SketchInspection:
    views = []
    for number in range(len(state.labels)) if label is None else [state.number(label)]:
        pools = (_view_pool(state, level, number, items) for level in range(len(state.levels)))
        name = state.labels[number]
        views.append(LabelView(name, state.counts[name], tuple(pools)))
    return SketchInspection(tuple(views))


def _view_pool(state: State, level: int, label: int, items: int) -> PoolView:
    sizes = state.levels[level].pools[label].items.sizes
    largest = np.argsort(-sizes, kind="stable")[:items].tolist()
    views = tuple(view_item(state, level, label, item) for item in largest)
    return PoolView(level + 1, int((sizes > 1).sum()), int((sizes == 1).sum()), views)


def view_item(state: State, level: int, label: int, item: int, mirrored: bool = False) -> ItemView:
    pools = state.levels[level]
    pool, stated = pools.pools[label], pools.stated(label, item)
    size = int(pool.items.sizes[item])
    probabilities = (pool.counts(np.array([item]))[0] / size).tolist()
    return ItemView(
        id=int(pool.items.ids[item]),
        size=size,
        weight=pools.indexes[label].weight(item, int(mirrored)),
        sources=tuple(state.examples[n].source for n in sorted(set(pool.sources(item)))),
        case=case_text(pools.facts, stated),
        facts=tuple((pools.facts[f].wording, probabilities[f]) for f in gist(pools.facts, stated)),
    )


def case_text(facts: Sequence[Fact], stated: Sequence[int]) -> str:
    return " ".join(str(facts[fact]) for fact in stated)
