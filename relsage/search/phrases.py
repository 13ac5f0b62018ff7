"""Cutting a query into noun phrases, verb phrases and the small words between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from relsage.lexicon import singular
from relsage.lexicon.categories import category
from relsage.lexicon.predicates import is_place, stem
from relsage.search.counts import COUNTING_WORDS, Count, count_at
from relsage.search.query import ANY
from relsage.search.words import LONGEST_PHRASE, Words


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PHOTO = r"(photo(graph)?|picture|image|pic|shot|scene)s?"
_PREAMBLE = re.compile(
    r"^(please )?((can|could) you )?(i (want|need|would like|am looking for)( to see)? |"
    r"(find|show|get|give|list|search for|look for|looking for)( me)? )?"
    r"((all |any |some |the |my |a |an |that |those )*"
    rf"{_PHOTO} (of|with|where|showing|containing|in which|"
    r"that (show|have|contain)s?|(?=without))\s?)?(where )?((is|are) there |there (is|are) )?"
)
_POSTSCRIPT = re.compile(rf" (in (the|this) ({_PHOTO}|frame)|visible|present|please)\b")
_SPELLED_OUT = {
    r"n't\b": " not",
    r"'re\b": " are",
    r"\b(who|that|there|it)'s\b": r"\1 is",
    r"\b(nobody|no one)\b": "no person",
    r"\bnothing\b": "no thing",
    r"\bevery(one|body)\b": "every person",
    r"\b(as well as|along with)\b|&": " and ",
    r"\bw/o\b": " without ",
    r"\bw(/|\b(?= ))": " with ",
    r"^where('?s| is| are) (?=the|my)": "",
    r"\b(each other|one another)\b": "another",
    r"\b(teh|the same)\b": "the",
    r"\bontop\b": "on top",
    r"\binfront\b": "in front",
    r"\b(down|up|along|across)(?= (the|a) (street|road|path|trail|hill|slope|beach)\b)": "on",
    ";": ",",
    r"(?<=ing) on (the )?top of\b": " on",
}
_ARTICLES = _set("a an some any his her their its my our another other the this these those")
ANYTHING = _set(f"{ANY} something anything thing things object objects")
_PRONOUNS = _set("it them him he she they")
_FILLERS = _set("is are was were be being been do does did also both just currently there either")
_PREPOSITIONS = _set(
    "to from for through toward towards off out up down past during after before like"
)
ADJECTIVES = _set(
    """black blue brown gold gray green grey orange pink purple red silver tan white yellow
    dark light big large small little tiny tall short long old young new empty full open wet
    wooden metal glass"""
)
_MOTIONS = frozenset(map(stem, ("jump", "run", "walk", "fly", "race", "turn")))
_JOINTS = {
    **dict.fromkeys(("and", "but", "plus", "while", ",", "where", "whereas"), "and"),
    **dict.fromkeys(("or", "nor"), "or"),
    **dict.fromkeys(("not", "never", "neither", "except", "excluding"), "not"),
    **dict.fromkeys(("who", "that", "which"), "that"),
    "without": "without",
}


@dataclass
class NounPhrase:
    heads: list[str]  # alternatives; none for anything
    count: Count = field(default_factory=Count)
    adjectives: list[str] = field(default_factory=list)
    article: str = ""
    pronoun: str = ""


@dataclass
class VerbPhrase:
    words: str
    predicates: list[str]  # alternatives; none for any
    unchecked: list[str] = field(default_factory=list)
    is_passive: bool = False

    @property
    def is_place(self) -> bool:
        return self.words == "with" or is_place(self.words) or self.words in _PREPOSITIONS


Phrase = NounPhrase | VerbPhrase | str


def tokens_of(text: str) -> list[str]:
    text = text.replace("\u2019", "'")
    for pattern, plain in _SPELLED_OUT.items():
        text = re.sub(pattern, plain, text)
    words = " ".join(re.findall(r"[\w'-]*\w|[*,]|[^\w\s\x00-\x7f\u2018-\u201f]+", text))
    return _POSTSCRIPT.sub("", _PREAMBLE.sub("", words) or words).replace("'s ", " has ").split()


def is_small_word(word: str) -> bool:
    lists = _ARTICLES, ANYTHING, _PRONOUNS, _FILLERS, _PREPOSITIONS, ADJECTIVES, _JOINTS
    return any(word in listed for listed in lists) or word in COUNTING_WORDS


class Cutter:
    """A word is a noun or a verb by what came before it, as `watch` and `train` may be either."""

    def __init__(self, tokens: list[str], words: Words) -> None:
        self._tokens, self._words, self._at = tokens, words, 0

    def phrases(self) -> Iterator[Phrase]:
        """A string is `and`, `or`, `not`, `that` or `without`."""
        last: Phrase | None = None
        while self._at < len(self._tokens):
            word = self._peek()
            if word in _FILLERS:
                self._at += 1
                continue
            if word in _JOINTS and not count_at(self._tokens, self._at)[1]:
                self._at += 1
                yield _JOINTS[word]
                last = _JOINTS[word] if last else None
                continue
            last = (self._verb(last) if self._is_verb_next(last) else None) or self._noun()
            yield last

    def _peek(self, ahead: int = 0, length: int = 1) -> str:
        return " ".join(self._tokens[self._at + ahead : self._at + ahead + length])

    def _longest_label(self, ahead: int = 0) -> int:
        lengths = range(min(LONGEST_PHRASE, len(self._tokens) - self._at - ahead), 0, -1)
        return next((n for n in lengths if self._words.is_label(self._peek(ahead, n))), 0)

    def _known_verb(self, ahead: int = 0) -> tuple[list[str], int]:
        """The longest known predicate that starts there, and its length in words."""
        for length in range(min(LONGEST_PHRASE, len(self._tokens) - self._at - ahead), 0, -1):
            ends = self._peek(ahead), self._peek(ahead + length - 1)
            is_whole = not any(word in _ARTICLES or word in _FILLERS for word in ends)
            if is_whole and (found := self._words.predicate(self._peek(ahead, length))):
                return [found], length
        forms = list(self._words.forms_of(self._peek(ahead)))
        return forms, int(bool(forms))

    def _starts_noun(self, ahead: int = 0) -> bool:
        word = self._peek(ahead)
        counted = count_at(self._tokens, self._at + ahead)[1]
        return bool(counted) or word in _ARTICLES or word in _PRONOUNS or word in ANYTHING

    def _is_verb_next(self, last: Phrase | None) -> bool:
        word, (_, length) = self._peek(), self._known_verb()
        if word == ANY:
            return isinstance(last, NounPhrase)
        if self._starts_noun() or (self._longest_label() > max(length, 1)):
            return False
        if isinstance(last, NounPhrase):
            return bool(length) or not self._longest_label() or self._starts_noun(1)
        if isinstance(last, VerbPhrase):  # as in "sitting and reading", or "asleep on a bed"
            return bool(length) and is_place(self._peek(0, length))
        if self._longest_label() or word in ADJECTIVES:
            return bool(length) and last is not None and self._starts_noun(length)
        starts_phrase = (
            last is None and not self._starts_noun(length) and self._longest_label(length)
        )
        if starts_phrase and word.endswith("ed"):  # as in "parked cars"
            return False
        return (
            bool(length)
            or (word.endswith("ing") and not self._words.is_noun(word))
            or last in ("not", "that")
        )

    def _verb(self, last: Phrase | None) -> VerbPhrase:
        start, (predicates, length) = self._at, self._known_verb()
        word, unchecked = self._peek(), []
        if length > 1 and self._tokens[start + length - 1] == "by" and _is_participle(word):
            predicates, length = list(self._words.forms_of(word)), 1
        self._at += max(length, 1)
        if not length and word != ANY:
            unchecked.append(word)
        while self._is_particle_next():
            if word in unchecked or self._peek() not in ("up", "down", "out"):
                unchecked.append(self._peek())
            self._at += 1
        passive = self._peek() == "by" and _is_participle(word) and not self._words.is_posture(word)
        places, length = self._known_verb()
        if passive:
            self._at += 1
        elif length and places and (self._peek() == "with" or is_place(places[0])):
            # The place can be checked, even if what is done there cannot.
            has_no_object = self._words.is_posture(word) or stem(word) in _MOTIONS
            is_bare = bool(predicates) and not has_no_object and self._peek() != "with"
            if not is_bare and not (predicates and all(map(is_place, predicates))):
                unchecked = unchecked or [word]
                self._at += length
                predicates = (
                    ["has", "near"] if places == ["has"] or self._peek(-1) == "with" else places
                )
        words = " ".join(self._tokens[start : self._at])
        return VerbPhrase(words, predicates, [" ".join(unchecked)] if unchecked else [], passive)

    def _is_particle_next(self) -> bool:
        """As `up` and `slowly`, which belong to the verb before them."""
        word = self._peek()
        if self._starts_noun():
            return False
        if word in _PREPOSITIONS:
            return not self._known_verb()[1]
        return word.endswith("ly") and not self._words.is_noun(word)

    def _noun(self) -> NounPhrase:
        phrase = NounPhrase([])
        while True:
            count, length = count_at(self._tokens, self._at)
            if length:
                phrase.count, self._at = count, self._at + length
            elif self._peek() in _ARTICLES:
                phrase.article, self._at = self._peek(), self._at + 1
            else:
                break
        if not self._peek() or self._peek() in _JOINTS or self._peek() in _PRONOUNS:
            phrase.pronoun = (
                self._peek() if self._peek() in _PRONOUNS else "her" * (phrase.article == "her")
            )
            self._at += self._peek() in _PRONOUNS
            return phrase
        while self._is_modifier():
            length = max(self._longest_label(), 1)
            phrase.adjectives.append(self._peek(0, length))
            self._at += length + (self._peek(length) in ("and", "or", ","))
        length = self._longest_noun()
        phrase.heads = [] if self._peek() in ANYTHING else [self._peek(0, length)]
        self._at += length
        before = "".join(phrase.adjectives[-1:])
        is_compound = before and before not in ADJECTIVES and self._words.is_noun(before)
        if is_compound and phrase.heads and not self._words.is_label(phrase.heads[0]):
            phrase.heads = [f"{phrase.adjectives.pop()} {phrase.heads[0]}"]
        if self._peek() == "of" and category("".join(phrase.heads)) != "part":
            start, self._at = self._at, self._at + 1
            self._noun()
            phrase.adjectives.append(" ".join(self._tokens[start : self._at]))
        return phrase

    def _longest_noun(self) -> int:
        if (length := self._longest_label()) > 1:
            return length
        pair = self._peek(0, 2)
        is_compound = " " in pair and self._words.is_noun(pair) and not self._known_verb(1)[1]
        return 2 if is_compound and self._peek() not in ADJECTIVES else 1

    def _is_modifier(self) -> bool:
        """Whether the next word only describes a noun that is still to come."""
        word, length = self._peek(), self._longest_noun()
        after = self._peek(length)
        if after in ("and", "or", ","):
            return word in ADJECTIVES and self._peek(2) in ADJECTIVES and bool(self._peek(3))
        stops = not after or after in _JOINTS or after in _FILLERS or after in _PREPOSITIONS
        if stops or word in ANYTHING or self._starts_noun(length):
            return False
        if (verb_length := self._known_verb(length)[1]) >= (label := self._longest_label(length)):
            if verb_length:  # both a verb and a label, as in "a red train" and "man train dog"
                ends = not self._peek(length + label) or bool(self._known_verb(length + label)[1])
                is_thing = self._words.is_label(self._peek(0, length)) and word not in ADJECTIVES
                return bool(label) and (not is_thing or (ends and singular(after) == after))
            looks_like_verb = after.endswith(("ing", "ed", "ly")) or self._starts_noun(length + 1)
            is_thing = self._words.is_noun(word) and word not in ADJECTIVES
            if self._words.is_label(word) and word not in ADJECTIVES:  # as in "pallet jack"
                is_last = not self._peek(length + 1) or bool(self._known_verb(length + 1)[1])
                is_alive = category(word) in ("person", "animal")
                return is_last and self._words.is_noun(after) and not (looks_like_verb or is_alive)
            return not (is_thing and (looks_like_verb or self._longest_label(length + 1)))
        return True


def _is_participle(word: str) -> bool:
    return word.endswith(("ed", "en", "wn")) or (
        not word.startswith(stem(word)[:3]) or word in ("held", "worn", "cut", "hit")
    )
