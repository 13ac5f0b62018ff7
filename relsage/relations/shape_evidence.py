"""What the second step found for one pair, in words and as cases for the matcher."""

from relsage.analogy import Case, Mapping, match
from relsage.relations.explanation import ShapeEvidence
from relsage.relations.full_cases import SEGMENTS, shape_wording
from relsage.relations.inspection import Source
from relsage.relations.memory import Memory
from relsage.relations.second_step import Finalists
from relsage.relations.shapes import Shapes, unpack_source


def shape_evidence(
    memory: Memory, shapes: Shapes, finalists: Finalists, probe: Case
) -> list[ShapeEvidence]:
    """For the first pair of `finalists`, the most similar first."""
    found = []
    for pool, number, similarity in zip(*(column[0].tolist() for column in finalists), strict=True):
        if number < 0:
            continue
        item, settings = shapes.pools[number], shapes.pools.settings
        mapping = match(item.case, probe, settings.matching, anchors=settings.anchors)[0]
        sources = [
            Source(memory.images.words[n], *ends) for n, *ends in map(unpack_source, item.sources)
        ]
        name = memory.symbols.pools.words[pool]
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
