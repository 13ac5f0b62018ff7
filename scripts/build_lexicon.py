"""Build relsage/lexicon/nouns.tsv.gz, and WordNet's license beside it.

    python scripts/build_lexicon.py /usr/share/wordnet

The folder holds WordNet 3.0, as Debian's wordnet-base and wordnet-sense-index install it.
relsage/lexicon/table.py describes the table's layout.
"""

import argparse
import gzip
import math
import re
import shutil
import tempfile
import tomllib
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from relsage.lexicon.labels import spelling
from relsage.lexicon.table import PATH, regular_singulars

Synset = Any
Ranking = dict[Synset, float]
"""A word's senses, each with how likely it is to be the one meant in a photo."""

PREFERENCES = tomllib.loads(Path(__file__).with_name("preferred_senses.toml").read_text())

# WordNet's lexicographer files 3 to 28, which Debian leaves unlisted.
NOUN_FILES = (
    *("Tops", "act", "animal", "artifact", "attribute", "body", "cognition", "communication"),
    *("event", "feeling", "food", "group", "location", "motive", "object", "person", "phenomenon"),
    *("plant", "possession", "process", "quantity", "relation", "shape", "state", "substance"),
    "time",
)
# How readily a noun from each file is something to draw a box around.
VISIBLE = {
    **dict.fromkeys(("Tops", "animal", "artifact", "food", "body", "object"), 1.0),
    "plant": 0.7,
    "person": 0.4,
    "substance": 0.3,
    **dict.fromkeys(("location", "phenomenon", "shape"), 0.02),
}
# Kinds that their file misjudges: a sign is filed as communication, and oak the wood as a plant.
FAIRLY_VISIBLE = {
    *("visual_signal.n.01", "sign.n.02", "visual_communication.n.01", "written_symbol.n.01"),
    "wood.n.01",
}
FAIR_WEIGHT = 0.1
ABSTRACT_WEIGHT = 0.0001
GLOSS_LENGTH = 64


class Reader(WordNetCorpusReader):  # type: ignore[misc]
    def map_wn(self, version: str = "wordnet") -> None:
        """Needed only for other languages, and it would look for NLTK's own download."""


def open_wordnet(folder: Path, scratch: Path) -> Any:
    shutil.copytree(folder, scratch, dirs_exist_ok=True)
    names = ["other"] * 3 + list(NOUN_FILES) + ["other"] * 16
    (scratch / "lexnames").write_text("".join(f"{i} {name} 1\n" for i, name in enumerate(names)))
    nltk.data.path.append(str(scratch))
    with warnings.catch_warnings(action="ignore"):
        return Reader(str(scratch), None)


def hypernyms(synset: Synset) -> list[Synset]:
    found = [*synset.hypernyms(), *synset.instance_hypernyms()]
    if synset.name() == "food.n.02":  # solid food, which WordNet keeps apart from dishes
        found.append(synset._wordnet_corpus_reader.synset("food.n.01"))
    return found


def lineage(synset: Synset) -> set[Synset]:
    return {synset}.union(*map(lineage, hypernyms(synset)))


def visibility(synset: Synset) -> float:
    if FAIRLY_VISIBLE & {kind.name() for kind in lineage(synset)}:
        return FAIR_WEIGHT
    return VISIBLE.get(synset.lexname(), ABSTRACT_WEIGHT)


def rank_senses(wordnet: Any, folder: Path) -> dict[str, Ranking]:
    """Weigh each sense by its visibility and by how often WordNet's tagged texts use it."""
    rows = map(str.split, (folder / "index.sense").read_text().splitlines())
    usage = {key: (int(number), int(count)) for key, _, number, count in rows}
    words: dict[str, Ranking] = defaultdict(dict)
    for synset in wordnet.all_synsets("n"):
        for lemma in synset.lemmas():
            number, count = usage.get(lemma.key(), (1, 0))
            weight = visibility(synset)
            if not count and (weight == ABSTRACT_WEIGHT or synset.instance_hypernyms()):
                continue
            if re.search(r"\d", lemma.name()) or (
                not count and re.fullmatch(r"[A-Z][a-z]+_[a-z]+(us|um|a|is|ii|ens)", lemma.name())
            ):
                continue  # formulas, and the Latin names of species
            if lemma.name()[0].isupper():
                weight *= 0.2
            if lemma.name() != synset.lemma_names()[0]:
                weight *= 0.6  # the thing is usually called something else
            words[spelling(lemma.name())][synset] = weight * (count + 1) / number**0.1
    return words


def settle_plurals(words: dict[str, Ranking], irregular: dict[str, str]) -> None:
    """Keep `shorts` as a thing of its own, but let `hands` be more than one hand, not a crew."""
    for plural in sorted(words.keys() - PREFERENCES["senses"].keys()):
        forms = [irregular.get(plural, ""), *regular_singulars(plural)]
        singular = next((words[form] for form in forms if form in words), None)
        if singular is None:
            continue
        if max(singular.values()) > max(words[plural].values()):
            del words[plural]
        else:
            words[plural] = dict.fromkeys(singular, 0.0) | words[plural]


def read_irregular_plurals(folder: Path) -> dict[str, str]:
    rows = map(str.split, (folder / "noun.exc").read_text().splitlines())
    listed = {plural: singular for plural, singular, *_ in rows if plural != singular}
    return {**listed, **PREFERENCES["plurals"]}


def short_gloss(synset: Synset) -> str:
    gloss: str = synset.definition().split(";")[0].strip()
    return gloss if len(gloss) <= GLOSS_LENGTH else gloss[:GLOSS_LENGTH].rpartition(" ")[0] + "..."


def format_table(words: dict[str, Ranking], irregular: dict[str, str]) -> str:
    used = {synset for ranking in words.values() for synset in ranking}
    synsets = sorted(set().union(*map(lineage, used)), key=lambda synset: synset.name())
    line_numbers = {synset: str(number) for number, synset in enumerate(synsets)}
    kinds_under = Counter(kind for synset in synsets for kind in lineage(synset))

    def numbers(some: Iterable[Synset]) -> str:
        return " ".join(line_numbers[synset] for synset in some)

    def specificity(synset: Synset) -> int:
        # Seco, Veale and Hayes's information content. Kinship divides by it, so it is never 0.
        return max(round(1000 * (1 - math.log(kinds_under[synset], len(synsets)))), 1)

    parts = (
        [
            f"{s.name()}\t{specificity(s)}\t{numbers(sorted(hypernyms(s)))}\t{short_gloss(s)}"
            for s in synsets
        ],
        [
            f"{word}\t{numbers(sorted(ranking, key=ranking.__getitem__, reverse=True))}"
            for word, ranking in words.items()
        ],
        [f"{plural}\t{one}" for plural, one in irregular.items() if one in words],
    )
    return "\n\n".join("\n".join(sorted(lines)) for lines in parts)


def license_text(folder: Path) -> str:
    """The notice at the head of WordNet's data files, without its line numbers."""
    lines = (folder / "data.noun").read_text().splitlines()
    head = takewhile(lambda line: line.startswith(" "), lines)
    return "".join(line.strip().partition(" ")[2] + "\n" for line in head)


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the bundled noun table from WordNet 3.0.")
    parser.add_argument("folder", type=Path, help="WordNet's files, such as /usr/share/wordnet")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        wordnet = open_wordnet(folder, Path(scratch))
        words, irregular = rank_senses(wordnet, folder), read_irregular_plurals(folder)
        settle_plurals(words, irregular)
        for plural in PREFERENCES["plurals"]:
            words.pop(plural, None)
        for word, name in PREFERENCES["senses"].items():
            words[word][wordnet.synset(name)] = math.inf
        table = format_table(words, irregular)
    PATH.write_bytes(gzip.compress(table.encode(), mtime=0))
    PATH.with_name("LICENSE.WordNet").write_text(license_text(folder))
    print(f"{PATH}: {len(words):,} words, {PATH.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
