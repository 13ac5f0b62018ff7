"""What a query's words can mean, given the labels and predicates that there are."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from relsage.lexicon import senses, singular
from relsage.lexicon.english import participle, third_person
from relsage.lexicon.everyday import everyday_names, everyday_things
from relsage.lexicon.matching import alike, covers
from relsage.lexicon.predicates import is_listed, is_place, listed_words, meaning, place_of, stem
from relsage.lexicon.table import senses_of

LONGEST_PHRASE = 5
_SLIP = 0.8  # from this likeness of spelling up, an unknown word is taken for a known one
USUAL_NOUNS = {
    **dict.fromkeys(("people", "someone", "somebody", "anyone", "anybody", "human"), "person"),
    **dict.fromkeys(("humans", "ppl", "folks", "adult", "me", "myself", "us", "selfie"), "person"),
    **dict.fromkeys(("coworker", "coworkers"), "person"),
    "fridge": "refrigerator",
    "ski": "skis",
    "plane": "airplane",
    "racket": "tennis racket",
    "racquet": "tennis racket",
    "pet": "domestic animal",
    "pets": "domestic animal",
}
USUAL_PLACES = {
    **dict.fromkeys(("close to", "nearby", "close by", "near to"), "near"),
    **dict.fromkeys(("atop", "upon", "onto"), "on"),
    **dict.fromkeys(("within", "into"), "in"),
    **dict.fromkeys(("alongside", "right next to", "side by side with"), "next to"),
    "in back of": "behind",
    "dressed in": "wear",
    "on top": "on",
    "in front": "in front of",
    "to the left": "on the left of",
    "to the right": "on the right of",
}


class Noun(NamedTuple):
    label: str
    is_known: bool = True
    is_broader: bool = False  # than what was typed


class Words:
    def __init__(self, labels: Collection[str], predicates: Iterable[str]) -> None:
        self.labels, self.predicates = labels, list(predicates)
        self._by_meaning = {meaning(word): word for word in reversed(self.predicates)}
        self._by_verb = defaultdict(list)
        for word in self.predicates:
            if not is_place(word):
                self._by_verb[stem(word).partition(" ")[0]].append(word)
        self._singulars = {singular(label): label for label in labels}

    def is_label(self, phrase: str) -> bool:
        """Whether it is, as a whole, the name of a thing that photos are usually labeled with."""
        forms = {phrase, singular(phrase)}
        lists = self.labels, self._singulars, everyday_things(), everyday_names(), USUAL_NOUNS
        return any(form in listed for form in forms for listed in lists)

    def has(self, phrase: str) -> bool:
        """Whether it is a form of one of these very labels or predicates."""
        return singular(phrase) in self._singulars or bool(self.forms_of(phrase))

    def is_noun(self, phrase: str) -> bool:
        return self.is_label(phrase) or bool(senses_of(singular(phrase)))

    def noun(self, phrase: str) -> Noun:
        word = phrase if phrase in self.labels else singular(phrase)
        word = self._singulars.get(word, word)
        word = word if word in self.labels else USUAL_NOUNS.get(word, word)
        if word in self.labels:
            return Noun(word)
        if same := next((label for label in self.labels if alike(word, label)), None):
            return Noun(same, is_broader=word.endswith(f" {same}") and not self.is_noun(word))
        usual = everyday_names().get(word) or ("person" if covers("person", word) else word)
        if usual != "person" and usual in self.labels:
            return Noun(usual, is_broader=covers(usual, word) and not alike(usual, word))
        if any(covers(word, label) for label in self.labels):
            return Noun(word)
        if usual != word and any(covers(usual, label) for label in self.labels):
            return Noun(usual, is_broader=True)
        return Noun(word, is_known=False)

    def predicate(self, phrase: str) -> str | None:
        """The predicate that this is a form or a synonym of, if it is known or a common one."""
        if phrase in self.predicates:
            return phrase
        phrase = USUAL_PLACES.get(phrase, phrase)
        if not stem(phrase):
            return None
        name = meaning(phrase)
        is_common = is_listed(phrase) and place_of(phrase) in (None, name)
        return self._by_meaning.get(name, name if is_common else None)

    def forms_of(self, verb: str) -> Sequence[str]:
        """`sit on`, `sit at` and the like, for `sitting`."""
        return self._by_verb.get(stem(verb), ())

    def is_posture(self, verb: str) -> bool:
        return place_of(f"{verb} on") is not None

    def mended(self, word: str) -> str | None:
        """The known word that this one, which is no English noun, may be a slip for."""
        if (
            len(word) < 4
            or senses(word)
            or self.forms_of(word)
            or self.predicate(word)
            or not word.isalpha()
            or (word.endswith(("ing", "ed")) and senses(re.sub("(ing|ed)$", "", word)))
        ):
            return None
        verbs = {word.partition(" ")[0] for word in (*self.predicates, *listed_words())}
        forms = (form for verb in verbs for form in (verb, participle(verb), third_person(verb)))
        known = [*self.labels, *everyday_names(), *USUAL_NOUNS, *forms]
        known = [each for each in known if each[0] == word[0]]
        return next(iter(get_close_matches(word, known, 1, _SLIP)), None)
