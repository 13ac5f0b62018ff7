"""An explanation in one sentence: what decided the answer, and what tipped it."""

from relsage.relations.explain.inspection import Item
from relsage.relations.explain.records import Answer, Evidence


def gist(answer: Answer, runner_up: Answer | None, corrections: list[Item]) -> str:
    if any(item.predicate == answer.predicate for item in corrections):
        return "This very pair was taught so."
    if not answer.evidence:
        return f"Nothing that was learned as “{answer.predicate}” has labels like these."
    best = answer.evidence[0]
    sentence = f"This is most like {examples_in(best.item)}"
    if best.matched:
        sentence += f", where {best.matched[0].words}, as here"
    if runner_up:
        sentence += f"; “{runner_up.predicate}” is less likely because {_tipped(best, runner_up)}"
    return f"{sentence}."


def examples_in(item: Item) -> str:
    subject, object_ = item.labels or ("", "")
    words = f"{subject} {item.predicate} {object_}".strip()
    if item.examples > 1:
        return f"{item.examples:,} learned examples of “{words}”"
    return f"a {'taught' if item.taught else 'learned'} example of “{words}”"


def _tipped(best: Evidence, runner_up: Answer) -> str:
    if not runner_up.evidence:
        return "it was never learned with labels like these"
    rival, shared = runner_up.evidence[0], {reason.words for reason in best.unmatched}
    flaw = next((reason for reason in rival.unmatched if reason.words not in shared), None)
    is_rarer = best.weight > rival.weight and best.item.examples > rival.item.examples
    if flaw and best.match > rival.match:
        return {
            "pair": f"{flaw.fact}, which is unusual for it",
            "item": f"in its examples {flaw.fact}, and here that is not so",
            "label": f"its nearest examples are of the {flaw.fact}",
        }[flaw.held_by]
    if is_rarer:
        return f"it is rarer for such a pair ({rival.item.examples:,} like this)"
    return "fewer of its examples are like this pair"
