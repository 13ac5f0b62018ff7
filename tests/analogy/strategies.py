"""Random cases for the analogy tests. Hypothesis draws a seed, so that many are tried quickly."""

import random

from hypothesis import strategies as st

from relsage.analogy import Case, Vocabulary

VOCABULARY = Vocabulary.parse("""
    (f function 1) (g function 1) (near relation 2 symmetric) (eq relation 2 ubiquitous)
    (and logical 2 commutative n-ary) (cause relation 2)
""")
randoms = st.integers(0, 2**32).map(random.Random)


def flat_facts(rng, size=12, entities="abcde"):
    facts = []
    for _ in range(size):
        x, y = rng.sample(entities, 2)
        unary = (rng.choice(["red", "big", "tall", "f"]), x)
        facts.append(rng.choice([unary, (rng.choice(["on", "in", "near", "eq"]), x, y)]))
    return facts


def nested_facts(rng, size=12, entities="abcde"):
    facts = flat_facts(rng, max(2, size // 2), entities)
    while len(facts) < size:
        x, y = rng.choices(entities, k=2)
        choices = [
            (rng.choice(["on", "near", "eq"]), (rng.choice("fg"), x), (rng.choice("fg"), y)),
            (rng.choice(["cause", "near"]), *rng.choices(facts, k=2)),
            ("and", *rng.choices([*facts, x, y], k=rng.choice([2, 3]))),
            ("on", x, y),
        ]
        facts.append(rng.choice(choices))
    return facts


def renamed(term, names):
    if isinstance(term, str):
        return names.get(term, term)
    return (term[0], *(renamed(argument, names) for argument in term[1:]))


def related_facts(rng, make=nested_facts, size=12, entities="abcde"):
    """Two lists of facts, the second a noisy and shuffled copy of the first."""
    base = make(rng, size, entities)
    names = dict(zip(entities, rng.sample(entities, len(entities)), strict=True))
    kept = rng.choice([0, 0.5, 0.9])
    target = [renamed(fact, names) for fact in base if rng.random() < kept]
    target += make(rng, max(2, size - len(target)), entities)
    rng.shuffle(target)
    return base, target


def case(facts, probabilities=None):
    return Case.from_facts(facts, probabilities, VOCABULARY)
