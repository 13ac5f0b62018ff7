"""What the query reader makes of each phrase that could match a page's words.

A page cannot run the reader, so it looks phrases up in this table.
"""

from collections.abc import Collection
from typing import Any

from relsage.lexicon import senses
from relsage.lexicon.english import participle, plural, third_person
from relsage.lexicon.everyday import everyday_names
from relsage.lexicon.predicates import listed_words
from relsage.lexicon.table import lineage
from relsage.search.counts import COUNTING_WORDS
from relsage.search.matching import implying
from relsage.search.phrases import ADJECTIVES, ANYTHING
from relsage.search.query import ANY, Thing
from relsage.search.words import USUAL_NOUNS, USUAL_PLACES, Words

_PEOPLE = "man woman boy girl child kid guy lady baby"


def terms_for(labels: Collection[str], predicates: Collection[str]) -> dict[str, dict[str, Any]]:
    """A noun has its `labels`; a verb its `predicates`, and those true of the `reversed` pair.

    A color or a count is `unchecked`.
    """
    words, terms = Words(labels, predicates), dict[str, dict[str, Any]]()
    broader = {
        kind.partition(".")[0].replace("_", " ")
        for label in labels
        for sense in senses(label)[:1]
        for kind in lineage(sense.name)
    }
    for noun in {*labels, *broader, *everyday_names(), *USUAL_NOUNS, *_PEOPLE.split()}:
        read = words.noun(noun)
        if own := sorted(filter(Thing((read.label,)).fits, labels)):
            term = {"as": read.label, "labels": own, "broader": read.is_broader}
            terms |= {plural(noun): terms.get(plural(noun), term), noun: term}
    names = ["", *predicates]
    for verb in {*predicates, *listed_words(), *USUAL_PLACES, *(x.split()[0] for x in predicates)}:
        meant = [word] if (word := words.predicate(verb)) else words.forms_of(verb)
        if meant and (sources := implying(meant, names)):
            own, turned = ([names[n] for n, x in sources if x == way] for way in (False, True))
            for form in {verb, participle(verb), third_person(verb)}:
                terms.setdefault(form, {}).update(
                    verb=word or verb, predicates=own, reversed=turned
                )
    terms |= {word: {"as": "something", "labels": sorted(labels)} for word in ANYTHING - {ANY}}
    return {word: {"unchecked": True} for word in (*ADJECTIVES, *COUNTING_WORDS)} | terms
