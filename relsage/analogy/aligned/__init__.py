"""The aligned engine: analogy over flat cases whose entities are all fixed by role.

With every entity correspondence required there is nothing to search. A mapping is the facts that
two cases share, so a case is a row of `bits` and a match is a weighted overlap. `pools` is SAGE
with MAC/FAC, `nearest` finds a pool's best item, `vote` lets retrieved items vote, and `gradient`
fits that vote. `reference` defines all their scores in plain NumPy.
"""
