"""From a query as people type it to the things and links that it asks for."""

from collections.abc import Collection, Iterable
from copy import deepcopy

from relsage.errors import InputError, LimitError, nearest_words
from relsage.lexicon import singular
from relsage.lexicon.categories import Category, category
from relsage.lexicon.matching import nearest_labels
from relsage.lexicon.predicates import implied_by, meaning, place_of, stem
from relsage.scene import word_key
from relsage.search.idioms import without_idioms
from relsage.search.phrases import Cutter, NounPhrase, Phrase, VerbPhrase, is_small_word, tokens_of
from relsage.search.query import ANY, Link, Query, Thing
from relsage.search.words import Words

MAX_LETTERS, MAX_WORDS = 1000, 60
_ALIVE = {"person", "animal"}
_MUTUAL = {"hug", "kiss", "greet", "face"}
_PLACES = {"ground", "backdrop", "setting"}


def read_query(
    text: str, labels: Collection[str], predicates: Iterable[str], *, open_labels: bool = False
) -> Query:
    """Read it against the labels and predicates at hand. With `open_labels`, more may come."""
    if not isinstance(text, str):
        raise InputError(f"a query is text, not {type(text).__name__}")
    if len(text) > MAX_LETTERS or len(text.split()) > MAX_WORDS:
        raise LimitError(f"a query has at most {MAX_WORDS} words and {MAX_LETTERS:,} letters")
    text = text.encode(errors="replace").decode()
    words, query = Words(labels, predicates), Query(text)
    phrases = _three_parts(word_key(text), words)
    if phrases is None:
        tokens = tokens_of(word_key(text))
        mended = [x if is_small_word(x) else words.mended(x) or x for x in tokens]
        plain, idioms = without_idioms(" ".join(mended), words.has)
        changes = [*zip(tokens, mended, strict=True), *idioms.items()]
        query.notes += [f"{a!r} is read as {b!r}" for a, b in changes if a != b]
        phrases = list(Cutter(plain.split(), words).phrases())
    _Builder(query, words, open_labels=open_labels).build(phrases)
    if not query.things:
        raise InputError(
            f"{text!r} names nothing to look for; try a query like 'person riding a horse'"
        )
    return query


def _three_parts(text: str, words: Words) -> list[Phrase] | None:
    """`SUBJECT, PREDICATE, OBJECT` and a bare label are taken as they stand."""
    parts = [part.strip() for part in text.split(",")]
    if text in words.labels:
        return [NounPhrase([text])]
    if len(parts) != 3 or not all(parts) or any(ANY in part and part != ANY for part in parts):
        return None
    predicate = words.predicate(parts[1])
    if not (predicate or parts[1] == ANY) or (
        words.is_label(parts[1]) and parts[1] not in words.predicates
    ):
        return None
    subject, object_ = (NounPhrase([] if part == ANY else [part]) for part in parts[::2])
    return [subject, VerbPhrase(predicate or ANY, [predicate] if predicate else []), object_]


def _kind(thing: Thing) -> Category:
    return category(thing.labels[0]) if thing.labels else "thing"


class _Builder:
    """Decides what each verb and noun belongs to."""

    def __init__(self, query: Query, words: Words, *, open_labels: bool) -> None:
        self._query, self._words, self._open_labels = query, words, open_labels
        self._subjects: list[Thing] = []  # of the clause at hand
        self._chain: list[tuple[Thing, VerbPhrase, Thing]] = []  # its links so far
        self._named: list[Thing] = []
        self._universal: list[Thing] = []

    def build(self, phrases: list[Phrase]) -> None:
        self._rest, joints = _with_alternatives_joined(phrases), set[str]()
        while self._rest:
            phrase = self._rest.pop(0)
            if isinstance(phrase, str):
                joints.add(phrase)
                continue
            denied = not joints.isdisjoint(("not", "without"))
            if "or" in joints and self._chain and self._chain[-1][2].is_denied:
                joints, denied = {"and"}, True  # wearing neither a hat nor a helmet
            elif "or" in joints and self._named:
                self._unchecked(
                    "or", "'or' can join two nouns or two verbs; here it is read as 'and'"
                )
                joints.add("and")
            if isinstance(phrase, VerbPhrase):
                self._add_verb(phrase, joints, denied=denied)
            else:
                self._add_noun(phrase, joints, denied=denied)
            joints = set()
        for thing in self._query.things:
            self._add_own_deed(thing)
        for thing in self._universal:
            self._add_no_exception(thing)

    def _add_noun(self, noun: NounPhrase, joints: set[str], *, denied: bool) -> None:
        has_own_verb = bool(self._rest) and isinstance(self._rest[0], VerbPhrase)
        if "without" in joints and self._subjects:
            self._rest.insert(0, noun)
            self._add_verb(VerbPhrase("with", ["has"]), joints - {"without"}, denied=True)
        elif self._chain and self._repeats_verb(noun, has_own_verb=has_own_verb):
            owner, verb, other = self._chain[-1]
            self._link(
                [owner], verb, noun, denied=denied or (other.is_denied and "and" not in joints)
            )
        elif known := self._earlier(noun):
            self._subjects, self._chain = [known], []
        else:
            thing = self._thing(noun, denied=denied)
            if self._joins_twin(thing):
                return
            shares_verb = not (self._chain or thing.is_denied or noun.count.least > 1)
            self._subjects = [*self._subjects, thing] if shares_verb else [thing]
            self._chain = []
            self._query.things.append(thing)

    def _joins_twin(self, thing: Thing) -> bool:
        """A man and a woman are two people, where the labels say no more."""
        twin = self._subjects[-1] if self._subjects and not self._chain else None
        if not twin or twin.labels != thing.labels or (twin.most, thing.most) != (None, None):
            return False
        self._named.remove(thing)
        twin.least, twin.narrower = twin.least + thing.least, {}
        twin.words += f" and {thing.words}"
        return True

    def _repeats_verb(self, noun: NounPhrase, *, has_own_verb: bool) -> bool:
        """As `fork` does in "holding a knife and a fork", and `dog` not in "on a bed and a dog"."""
        kind, (_, verb, last) = category(noun.heads[0]) if noun.heads else "thing", self._chain[-1]
        if kind in ("garment", "part") or _kind(last) in ("garment", "part"):
            return kind in ("garment", "part") or (verb.words == "with" and not has_own_verb)
        takes_several = not verb.is_place or verb.words in ("with", "between")
        return takes_several and not has_own_verb and (kind != "person" or _kind(last) == kind)

    def _add_verb(self, verb: VerbPhrase, joints: set[str], *, denied: bool) -> None:
        if self._rest[:1] == ["not"]:  # as in "wearing neither a hat nor a helmet"
            denied = bool(self._rest.pop(0))
        noun = self._rest.pop(0) if self._rest and isinstance(self._rest[0], NounPhrase) else None
        assert not isinstance(noun, str | VerbPhrase)
        if not self._subjects:
            self._subjects = [Thing(())]
            self._query.things += self._subjects
        if verb.words == "with" and noun and self._is_absolute(noun, denied=denied):
            return
        if noun is None and not verb.predicates and verb.words != ANY:
            self._name_unchecked(verb)
            self._subjects[-1].words += f" {verb.words}"
            return
        if noun and self._chain and verb.is_place and _is_own_part(noun):
            words = f"{verb.words} {noun.article} {noun.heads[0]}"
            self._unchecked(words, f"{words!r} is not checked")
            return
        if _is_mutual(verb, noun) and (first := self._subjects[-1]).labels:
            first.least, noun = max(first.least - 1, 1), NounPhrase(list(first.labels))
        self._link(self._owners(verb, noun, joints), verb, noun or NounPhrase([]), denied=denied)

    def _is_absolute(self, noun: NounPhrase, *, denied: bool) -> bool:
        """Takes "a table with a pizza on it", if that is what comes."""
        verb, pronoun = [*self._rest[:2], "", ""][:2]
        if not (
            isinstance(verb, VerbPhrase) and isinstance(pronoun, NounPhrase) and pronoun.pronoun
        ):
            return False
        del self._rest[:2]
        owner = self._chain[-1][2] if self._chain else self._subjects[-1]
        self._name_unchecked(verb)
        owner.links.append(
            Link(tuple(verb.predicates), self._thing(noun, denied=denied), True, verb.words)
        )
        return True

    def _owners(self, verb: VerbPhrase, noun: NounPhrase | None, joints: set[str]) -> list[Thing]:
        if not self._chain:
            return self._subjects
        owner, before, last = self._chain[-1]
        kind = category(noun.heads[0]) if noun and noun.heads else "thing"
        if "and" in joints:
            return self._subjects
        if last.is_denied or _kind(last) in ("garment", "part"):
            return [owner]
        if "that" in joints or verb.is_passive or (kind == "garment" and _kind(last) == "person"):
            return [last]
        after_place = bool(before.predicates) and all(map(place_of, before.predicates))
        if not verb.is_place:
            is_actor = _kind(last) in _ALIVE and (
                after_place or before.is_passive or before.words == "with"
            )
            return [last] if is_actor or _kind(last) == "person" else [owner]
        if kind in _PLACES or kind == "garment" or verb.words == "with" or _kind(last) in _PLACES:
            return [owner]
        held = before.words == "with" and _kind(owner) in _ALIVE
        held |= any(
            "has" in implied_by(word) or meaning(word) == "ride" for word in before.predicates
        )
        is_seat = noun is not None and singular("".join(noun.heads)) in (
            "couch",
            "sofa",
            "bed",
            "bench",
            "chair",
        )
        is_support = meaning(verb.words) in ("on", "in") and not (held or is_seat)
        goes_on = after_place and before.is_place and meaning(before.words) not in ("on", "in")
        return [last] if (goes_on and not held) or is_support else [owner]

    def _link(
        self, owners: list[Thing], verb: VerbPhrase, noun: NounPhrase, *, denied: bool
    ) -> None:
        self._name_unchecked(verb)
        owner, known = owners[0], self._earlier(noun, besides=owners)
        if known and owner in self._query.things and not denied and known not in owner.family():
            self._query.things.remove(owner)
            known.links.append(Link(tuple(verb.predicates), owner, not verb.is_passive, verb.words))
            self._chain.append((owner, verb, known))
            return
        if known:
            self._unchecked("the same", f"whether it is the same {known.words} is not checked")
        other = self._thing(NounPhrase(list(known.labels)) if known else noun, denied=denied)
        self._chain.append((owner, verb, other))
        if verb.words == "with" and _kind(owner) != "person" and (deeds := self._deeds_of(other)):
            owner.links.append(Link(deeds, other, True, deeds[0]))  # a horse with a rider
            return
        if _is_company(owner, verb, other):
            self._query.things.append(other)
            return
        predicates = self._predicates(verb, other)
        owner.links.append(Link(predicates, other, verb.is_passive, verb.words))
        is_one = all(singular(head) == head for head in noun.heads)
        for partner in owners[1:]:
            if other.least == 1 and is_one and partner in self._query.things:
                self._query.things.remove(partner)
                other.links.append(Link(predicates, partner, not verb.is_passive, verb.words))
            else:
                partner.links.append(deepcopy(owner.links[-1]))

    def _predicates(self, verb: VerbPhrase, other: Thing) -> tuple[str, ...]:
        if verb.words == "in" and _kind(other) == "garment":
            return (self._words.predicate("wear") or "wear",)
        if verb.words != "with":
            return tuple(verb.predicates)
        deeds = [deed.words for _, deed, _ in self._chain[-2:-1] if not deed.is_place]
        if deeds and (tool := self._words.predicate(f"{deeds[0]} with")):
            return (tool,)
        return ("has",) if _kind(other) in ("garment", "part") else ("has", "near")

    def _earlier(self, noun: NounPhrase, besides: Collection[Thing] = ()) -> Thing | None:
        """What `it`, or `the horse`, refers back to."""
        if not (noun.pronoun or noun.article == "the"):
            return None
        labels = tuple(self._words.noun(head).label for head in noun.heads)
        fitting = (x for x in reversed(self._named) if noun.pronoun or x.labels == labels)
        if noun.pronoun in ("him", "her", "he", "she"):
            fitting = (x for x in fitting if _kind(x) in _ALIVE)
        return next((x for x in fitting if x not in besides and not x.is_denied), None)

    def _thing(self, noun: NounPhrase, *, denied: bool) -> Thing:
        least, most, is_all = noun.count
        if denied:
            least, most = 0, max(least - 1, 0)
        words = " ".join([*noun.adjectives, " or ".join(noun.heads)]).strip()
        thing = Thing(tuple(dict.fromkeys(map(self._label, noun.heads))), least, most, words=words)
        read = {head: self._words.noun(head) for head in noun.heads}
        thing.narrower = {
            x.label: head for head, x in read.items() if x.is_broader and len(read) == 1
        }
        for word in noun.adjectives:
            self._unchecked(word, f"{word!r} cannot be checked from boxes and labels")
        if noun.article in ("another", "other") and not self._chain:
            self._unchecked(noun.article, f"whether it is {noun.article} {words} is not checked")
        self._named.append(thing)
        self._universal += [thing] * (is_all and not denied)
        return thing

    def _label(self, head: str) -> str:
        label, is_known, is_broader = self._words.noun(head)
        if is_broader:
            self._unchecked(
                singular(head), f"{head!r} is read as {label!r}, which is all that the labels say"
            )
        elif not is_known and label not in self._query.unknown_labels:
            self._query.unknown_labels.append(label)
            if not self._open_labels:
                nearest = nearest_labels(label, self._words.labels)
                self._query.notes.append(
                    f"nothing is labeled {label!r}; the nearest labels are: {nearest}"
                )
        return label

    def _name_unchecked(self, verb: VerbPhrase) -> None:
        for word in verb.unchecked:
            hint = "" if verb.predicates else nearest_words(word, self._words.predicates, stem)
            self._unchecked(word, f"{word!r} is no known predicate here, and is not checked{hint}")

    def _unchecked(self, word: str, note: str) -> None:
        if word not in self._query.unchecked:
            self._query.unchecked.append(word)
            self._query.notes.append(note)

    def _add_own_deed(self, thing: Thing) -> None:
        deeds = self._deeds_of(thing)
        said = {
            x for link in thing.links for word in link.predicates for x in (word, *implied_by(word))
        }
        if deeds and said.isdisjoint(deeds):
            thing.links.append(Link(deeds, Thing(())))

    def _deeds_of(self, thing: Thing) -> tuple[str, ...]:
        """A surfer is a person who surfs."""
        word = singular(thing.narrower.get("person", ""))
        is_doer = word.endswith("er") and word != "worker"
        return tuple(self._words.forms_of(word.removesuffix("er"))) if is_doer else ()

    def _add_no_exception(self, thing: Thing) -> None:
        """ "Everyone wears a hat" also says that nobody does not."""
        if thing not in self._query.things:
            self._unchecked("every", "'every' is checked only of a query's subject")
            return
        for link in deepcopy(thing.links):
            other = link.other
            other.least, other.most = (
                (1 + (other.most or 0), None) if other.is_denied else (0, other.least - 1)
            )
            self._query.things.append(Thing(thing.labels, 0, 0, [link]))


def _is_own_part(noun: NounPhrase) -> bool:
    is_part = bool(noun.heads) and category(noun.heads[0]) == "part"
    return is_part and noun.article in ("his", "her", "their", "its", "my")


def _is_mutual(verb: VerbPhrase, noun: NounPhrase | None) -> bool:
    """As in "dogs facing each other", or "people hugging"."""
    if noun is None:
        return not _MUTUAL.isdisjoint(verb.predicates)
    return noun.article == "another" and not noun.heads


def _is_company(owner: Thing, verb: VerbPhrase, other: Thing) -> bool:
    """Whether the two need only be in one photo, as in "a beach with people" or "in a kitchen"."""
    if verb.words == "with":
        if other.is_denied and _kind(other) in _ALIVE:
            return True
        return _kind(owner) in ("ground", "setting") or not (owner.labels or owner.words)
    return _kind(other) == "setting" and verb.is_place


def _with_alternatives_joined(phrases: list[Phrase]) -> list[Phrase]:
    """`cat or dog` and `riding or pushing` each become one phrase."""
    joined: list[Phrase] = []
    for number, phrase in enumerate(phrases):
        before = joined[-2] if joined[-1:] == ["or"] and len(joined) > 1 else None
        starts_clause = len(joined) > 3 and any(
            isinstance(x, VerbPhrase) and not x.is_place for x in phrases[number + 1 : number + 2]
        )
        if isinstance(phrase, NounPhrase) and isinstance(before, NounPhrase) and not starts_clause:
            before.heads = before.heads and phrase.heads and before.heads + phrase.heads
            before.adjectives += phrase.adjectives
        elif isinstance(phrase, VerbPhrase) and isinstance(before, VerbPhrase):
            before.words += f" or {phrase.words}"
            before.predicates = before.predicates + phrase.predicates
            before.unchecked += phrase.unchecked
        else:
            joined.append(phrase)
            continue
        joined.pop()
    return joined
