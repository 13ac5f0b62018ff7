"""Changes that a user makes by hand. Each gives a new state, and none refits anything."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from relsage.errors import InputError, nearest_words
from relsage.relations.pools.records import Edit
from relsage.relations.state import State
from relsage.scene import check_predicate, word_key


def rename_predicate(state: State, predicate: str, name: str | None) -> State:
    """None drops it."""
    check_predicate(predicate)
    names: list[str | None] = [*state.pools.symbols.pools.words]
    names[state.pools.symbols.pool_named(predicate)] = name
    return _renamed(state, names)


def remove_item(state: State, item: int) -> State:
    _check_item(state, item)
    pools = state.pools.copy()
    pools.keep(pools.rough.items.ids != item)
    return without_empty_pools(replace(state, pools=pools))


def without_empty_pools(state: State) -> State:
    unrelated, *predicates = state.pools.symbols.pools.words
    sizes = np.bincount(state.pools.groups.pool, minlength=len(predicates) + 1)[1:]
    names = [name if size else None for name, size in zip(predicates, sizes, strict=True)]
    return _renamed(state, [unrelated, *names]) if None in names else state


def set_probability(state: State, item: int, fact: str, probability: float) -> State:
    _check_item(state, item)
    if not 0 <= probability <= 1:
        raise InputError(f"a probability is from 0 to 1, not {probability}")
    names = [known.name for known in state.pools.symbols.facts]
    numbers = {name.lower(): number for number, name in enumerate(names)}
    number = numbers.get(f"({' '.join(fact.strip('() ').lower().split())})")
    if number is None:
        raise InputError(f"{fact!r} is not a fact{nearest_words(fact, names, str.lower)}")
    pools = state.pools.copy()
    others = [edit for edit in pools.edits if (edit.item, edit.fact) != (item, number)]
    pools.edits = [*others, Edit(item, number, probability)]
    return replace(state, pools=pools)


def look_for(state: State, counts: Mapping[str, int | None]) -> State:
    pools = state.pools.copy()
    pools.sought |= {word_key(label): count for label, count in counts.items()}
    return replace(state, pools=pools)


def _check_item(state: State, item: int) -> None:
    if item not in state.pools.rough.items.ids:
        raise InputError(f"the model has no item {item}; inspect and explain show their ids")


def _renamed(state: State, names: list[str | None]) -> State:
    """Give each pool its new name, or drop it. Where two join, the one not renamed leads."""
    kept = list(dict.fromkeys(name for name in names if name is not None))
    leaders = [state.pools.symbols.pools.numbers.get(name) or names.index(name) for name in kept]
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(kept)}
    pools = state.pools.copy()
    pools.renumber_pools(np.array([numbers.get(name, -1) for name in names]), kept[1:])
    return replace(state, pools=pools, weights=state.grown_weights.of_pools(leaders))
