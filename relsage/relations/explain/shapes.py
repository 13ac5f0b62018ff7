"""What the second step found for one pair, in words and as cases for the matcher."""

from relsage.analogy import Case, Mapping, match
from relsage.relations.cases.full import SEGMENTS, shape_wording
from relsage.relations.explain.records import ShapeEvidence
from relsage.relations.pools.records import named_sources
from relsage.relations.pools.store import RelationPools
from relsage.relations.predict.second_step import Finalists


def shape_evidence(pools: RelationPools, finalists: Finalists, probe: Case) -> list[ShapeEvidence]:
    """For the first pair of `finalists`, the most similar first."""
    found, full = [], pools.full_pools().pools
    for pool, number, similarity in zip(*(column[0].tolist() for column in finalists), strict=True):
        if number < 0:
            continue
        item, settings = full[number], full.settings
        mapping = match(item.case, probe, settings.matching, anchors=settings.anchors)[0]
        sources = named_sources(item.sources, pools.images.words)
        name = pools.symbols.pools.words[pool]
        cases = str(item.case), str(probe)
        found.append(
            ShapeEvidence(name, number, item.count, sources, similarity, *_words(mapping), *cases)
        )
    return sorted(found, key=lambda evidence: -evidence.similarity)


def _words(mapping: Mapping) -> tuple[list[str], list[str]]:
    """The pair's facts about segments that were matched, and those that were not."""
    names = {segment: f"part {segment[-1]} of the {role}" for segment, role in SEGMENTS.items()}
    matched, unmatched = (
        [
            words
            for fact in facts
            if (words := shape_wording(fact, [names.get(str(e), "") for e in fact[1:]]))
        ]
        for facts in ([pair.target for pair in mapping.facts], mapping.unmatched_target)
    )
    return matched, unmatched
