"""SME's own kinds of file, and pictures of mappings."""

from itertools import combinations

import numpy as np
import pytest

import relsage
from relsage.analogy import Case, Functor, match, read_case, read_cases, read_vocabulary
from relsage.errors import InputError, LimitError
from relsage.report.pictures import mapping as picture

VOCABULARY = """
(in-package :sme-data)
#| (sme:defpredicate pushes (thing) function) #| nested |# still a comment |#
(sme:defEntity zero :type inanimate)
(sme:defPredicate Weight (thing) function :expression-type number) ; not #| a block
(sme::defpredicate skill ((who person)) function)
(defpredicate both (one other) logical :n-ary? t :commutative? t)
(defpredicate beside (one other) relation :symmetric? t :commutative? nil :pidgin "a #| b")
(sme:defubiquitous-predicate same)
"""
SEESAW = """
(sme:defdescription Seesaw
  documentation "The heavier one sinks."
  entities (ann bob)
  expressions (((cause heavier (sinks Ann)) :name why)
               ((more (weight ann) bobs) :name heavier)
               ((weight bob) :name bobs)))
"""
MATCH = '(sme::defdescription game "Who wins?" (more (skill cat) (skill dan)) (sinks cat))'


@pytest.fixture
def file(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


def test_a_vocabulary_gives_kinds_arities_and_flags(file):
    assert list(read_vocabulary(file("words.vcb", VOCABULARY)).values()) == [
        Functor("weight", "function", 1),
        Functor("skill", "function", 1),
        Functor("both", "logical", 2, commutative=True, n_ary=True),
        Functor("beside", "relation", 2, symmetric=True),
        Functor("same", ubiquitous=True),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_named_expressions_are_written_out(file, encoding):
    more = "(more (weight ann) (weight bob))"
    expected = Case.parse(f"(cause {more} (sinks ann)) {more} (weight bob)")
    assert set(read_case(file("seesaw.dgr", SEESAW, encoding))) == set(expected)
    assert set(Case.parse(SEESAW)) == set(expected)


def test_lines_may_end_as_on_a_classic_mac():
    assert Case.parse(f"; a comment{SEESAW}".replace("\n", "\r")) == Case.parse(SEESAW)


def test_descriptions_match_with_their_vocabulary(file):
    words = read_vocabulary(file("words.vcb", VOCABULARY))
    cases = read_cases(file("two.dgr", SEESAW + MATCH), words)
    best = match(cases["seesaw"], cases["game"])[0]
    assert best.entities == {"ann": "cat", "bob": "dan"}
    assert str(best.inferences[0]) == "(cause (more (skill cat) (skill dan)) (sinks cat))"
    assert match(*read_cases(file("all.dgr", VOCABULARY + SEESAW + MATCH)).values())[0].score == (
        best.score
    )


def test_a_dumped_description_has_keywords_probabilities_and_compound_entities():
    case = Case.parse(
        '(sme::defdescription "t" :notes "" :entities ((part car 1) road)'
        " :expressions ((on (part car 1) road) (wet road)) :probabilities (1 0.5))"
    )
    assert (case.facts, case.probabilities) == (
        [("on", "(part car 1)", "road"), ("wet", "road")],
        [1, 0.5],
    )


def test_microtheories_keep_their_letter_case_and_follow_cycs_names(file):
    text = """
        (in-microtheory LakeMt :exclude-globals t)
        (isa lake Water) (isa lake (BigFn Water)) (over (DepthFn lake) (Weight boat))
        (in-microtheory (CaseFn 2))
        (over (HeightFn hill) (HeatFn day))
        (ist-Information LakeMt (calm lake))
    """
    cases = read_cases(file("two.meld", text), read_vocabulary(file("words.vcb", VOCABULARY)))
    lake, hill = cases["LakeMt"], cases["(CaseFn 2)"]
    assert {("Water", "lake"), ("(BigFn Water)", "lake"), ("calm", "lake")} < set(lake)
    assert match(lake, hill)[0].entities == {"lake": "hill", "boat": "day"}
    assert read_cases(file("bare.meld", "(isa a Dog)")) == {"bare": Case.parse("(Dog a)")}


def test_plain_text_is_read_too(file):
    assert read_case(file("plain.txt", "0.5 (in-package Cup box)")).facts == [
        ("in-package", "Cup", "box")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no case"),
        (VOCABULARY, "holds no case"),
        (SEESAW + MATCH, "holds 2 cases, not one"),
        (MATCH + "\n" + MATCH, "two cases have this name"),
        (SEESAW + "(setq *base* 1)", "line 8, column 1: .* is neither a description nor"),
        (SEESAW.replace("entities", "entitles"), "'entitles' is neither a fact nor a keyword"),
        (SEESAW.replace("(weight bob)", "(weight why)"), "contain each other"),
        (SEESAW.rstrip()[:-1], "line 2, column 1: this '\\(' is never closed"),
        (SEESAW + "#| (", "line 8, column 1: this '#\\|' is never closed"),
        ("(defpredicate sinks nil relation)" + SEESAW, "'seesaw': fact 1: 'sinks' takes at most 0"),
        ("(defpredicate sinks (x) verb)" + SEESAW, "'verb' is not a kind"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(file, text, cause):
    with pytest.raises(InputError, match=f"bad.dgr: .*{cause}"):
        read_case(file("bad.dgr", text))


def test_files_that_cannot_be_read(file, tmp_path):
    with pytest.raises(InputError, match=r"none\.vcb: cannot read"):
        read_vocabulary(tmp_path / "none.vcb")
    with pytest.raises(InputError, match=r"case\.dgr: declares no functor"):
        read_vocabulary(file("case.dgr", SEESAW))
    with pytest.raises(InputError, match=r"old\.dgr: not UTF-8"):
        read_case(file("old.dgr", "; café\n" + SEESAW, "latin-1"))


def test_a_vocabulary_may_be_a_path_and_takes_the_blame_for_its_own_faults(file):
    case, words = file("seesaw.dgr", SEESAW), file("words (old).vcb", VOCABULARY)
    expected = read_case(case, read_vocabulary(words))
    assert expected.declared
    for vocabulary in words, str(words), VOCABULARY:
        assert read_case(case, vocabulary).declared == expected.declared
    for vocabulary, cause in ("gone.vcb", "^gone.vcb: cannot read"), ("(f)", "^the vocabulary: "):
        with pytest.raises(InputError, match=cause):
            read_case(case, vocabulary)


def test_inferences_come_by_their_support():
    base = Case.parse("(red a) (why (on a b) c) (cause (and (on a b) (big a)) (falls a))")
    best = match(base, Case.parse("(and (on x y) (big x))"))[0]
    assert [inference.source[0] for inference in best.inferences] == ["cause", "why", "red"]


def test_a_picture_colors_each_kind_of_node():
    def areas(base, target):
        pixels = np.array(relsage.draw_mapping(match(Case.parse(base), Case.parse(target))[0]))
        fills = (214, 232, 255), (255, 230, 191), (241, 242, 244), (227, 245, 230), (255, 252, 245)
        return np.array([(pixels == fill).all(axis=2).sum() for fill in fills])

    plain = areas("(on a b)", "(on x y)")
    for kind, base, target in [
        (0, "(in a b)", "(in x y)"),
        (1, "(not (on a b))", ""),
        (3, "", "(red x)"),
        (4, "(red a)", ""),
    ]:
        gain = areas(f"(on a b) {base}", f"(on x y) {target}") - plain
        assert np.flatnonzero(gain > 200).tolist() == [kind]
    assert (areas("(on a b) (red c)", "(on x y)") - plain).argmax() == 2


def test_no_edge_runs_behind_a_box():
    case = Case.parse("(why (not (not (red a))) a (big b)) (so (not (red a)) b) (on a b)")
    nodes = picture._routed(picture._graph(match(case, case)[0]))
    assert all(nodes[n].order == node.order - 1 for node in nodes for n in node.arguments)
    for one, other in combinations(picture._boxes(nodes), 2):
        assert (one[2:] < other[:2]).any() or (other[2:] < one[:2]).any()


def test_a_picture_writes_a_supported_inference_in_full_and_counts_the_others():
    effects = " ".join(f"(effect-{n} a)" for n in range(30))
    base = Case.parse(f"(cause (on a b) (and {effects})) (red a) (big b)")
    best = match(base, Case.parse("(on x y)"))[0]
    _, *supported, others = picture._inference_lines(best)
    assert " ".join(supported).split()[1:] == str(best.inferences[0]).split()
    assert others.startswith("2 without support")


def test_a_printed_mapping_names_its_normalizations_and_adds_up():
    best = match(Case.parse("(not (not (on a b))) (red a)"), Case.parse("(on x y) (red x)"))[0]
    title, _, *rows = str(best).partition("\nCandidate")[0].splitlines()
    assert f"by mean {best.normalized():.2f}" in title
    assert "by target 1.00" in title
    assert sum(float(row.split()[-1]) for row in rows) == pytest.approx(best.score, rel=1e-3)


def test_a_picture_has_limits():
    long = Case.from_facts([(f"fact {n}", "a") for n in range(3000)])
    with pytest.raises(LimitError, match="too large to draw"):
        relsage.draw_mapping(match(long, long)[0])
    with pytest.raises(InputError, match="one Mapping"):
        relsage.draw_mapping(match(long, long))
