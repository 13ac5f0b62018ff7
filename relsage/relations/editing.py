"""Changes that a user makes by hand. None of them refits anything."""

from difflib import get_close_matches

import numpy as np

from relsage.errors import InputError
from relsage.relations.archive import State
from relsage.relations.memory import Edit, Memory
from relsage.relations.predicates import nearest_predicates
from relsage.scene import check_predicate, word_key


def pool_named(memory: Memory, predicate: str) -> int:
    pools = memory.symbols.pools
    if word_key(predicate) in pools.numbers:
        return pools.numbers[word_key(predicate)]
    near = nearest_predicates(word_key(predicate), pools.words[1:])
    hint = f"; the nearest are {', '.join(map(repr, near))}" if near else ""
    raise InputError(f"the model has no predicate {predicate!r}{hint}")


def drop_predicate(state: State, predicate: str) -> State:
    check_predicate(predicate)
    names: list[str | None] = [*state.memory.symbols.pools.words]
    names[pool_named(state.memory, predicate)] = None
    return _renamed(state, names)


def rename_predicate(state: State, predicate: str, name: str) -> State:
    check_predicate(predicate)
    check_predicate(name)
    names: list[str | None] = [*state.memory.symbols.pools.words]
    names[pool_named(state.memory, predicate)] = word_key(name)
    return _renamed(state, names)


def remove_item(state: State, item: int) -> State:
    state.memory.keep(np.arange(len(state.memory.pools)) != _position(state.memory, item))
    return without_empty_pools(state)


def without_empty_pools(state: State) -> State:
    unrelated, *predicates = state.memory.symbols.pools.words
    sizes = np.bincount(state.memory.groups.pool, minlength=len(predicates) + 1)[1:]
    names = [name if size else None for name, size in zip(predicates, sizes, strict=True)]
    return _renamed(state, [unrelated, *names]) if None in names else state


def set_probability(memory: Memory, item: int, fact: str, probability: float) -> None:
    _position(memory, item)
    if not 0 <= probability <= 1:
        raise InputError(f"a probability is from 0 to 1, not {probability}")
    names = [known.name.lower() for known in memory.symbols.facts]
    wanted = f"({' '.join(fact.strip('() ').lower().split())})"
    if wanted not in names:
        near = [memory.symbols.facts[names.index(n)].name for n in get_close_matches(wanted, names)]
        raise InputError(
            f"{fact!r} is not a fact; try {', '.join(near) or 'one that inspect shows'}"
        )
    edit = Edit(item, names.index(wanted), probability)
    memory.edits = [e for e in memory.edits if (e.item, e.fact) != (item, edit.fact)] + [edit]


def _position(memory: Memory, item: int) -> int:
    found = np.flatnonzero(memory.pools.items.ids == item)
    if not len(found):
        raise InputError(f"the model has no item {item}; inspect and explain show their ids")
    return int(found[0])


def _renamed(state: State, names: list[str | None]) -> State:
    """Give each pool its new name, or drop it. Where two join, the one not renamed leads."""
    symbols = state.memory.symbols
    weights = state.weights.grown(state.memory)
    kept = list(dict.fromkeys(name for name in names if name is not None))
    leaders = [symbols.pools.numbers.get(name) or names.index(name) for name in kept]
    numbers = {name: number for number, name in enumerate(kept)}
    state.memory.renumber_pools(np.array([numbers.get(name or "", -1) for name in names]), kept[1:])
    by_pool = {
        name: getattr(weights, name)[leaders] for name in ("pool_facts", "pools", "pool_roles")
    }
    return state._replace(weights=weights._replace(**by_pool))
