"""The report, in real Chromium."""

import json
import shlex

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from relsage import RelationModel, Tagger
from relsage.errors import OutputError
from relsage.formats import read_scenes, write_scenes
from relsage.relations import Request
from relsage.report import explorer
from relsage.report.explorer import Report
from relsage.scene import Scene
from relsage.tagging.relater import Relater
from tests.browsing import DESKTOP, MARKUP, PHONE, correct, is_uncovered, lit_objects, press, row
from tests.tagging.support import BlockDetector, paint, stable_model, stable_scene, write_photos


def write_report(scenes, path, model, photo_of=lambda _: None, **options):
    report = Report(path, model, Request(), photo_of, **options)
    for scene in scenes:
        report.add(Relater(model, Request()).as_shown(scene))
    report.finish()


@pytest.fixture(scope="module")
def model():
    return stable_model()


@pytest.fixture(scope="module")
def report(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    photos = {scene.image: paint(scene) for scene in map(stable_scene, range(20))}
    tagger = Tagger(model, detector=BlockDetector(masks=True))
    scenes = [tagger.tag(photo).replace(image=name) for name, photo in photos.items()]
    write_report([*scenes, Scene(image="empty")], path, model, lambda one: photos.get(one.image))
    return path


def test_pointing_lights_up_the_objects_and_clicking_shows_why(visit, report):
    page = visit(report)
    figure = page.locator(".figure").first
    expect(figure.locator(".object mask image")).to_have_count(3)
    assert sorted(figure.locator(".caption").all_text_contents()) == ["ride", "wear"]
    row(page, "wear").hover()
    assert lit_objects(page) == ["0", "2"]
    row(page, "ride").click()
    why = page.locator(".why")
    expect(why.locator(".gist")).to_contain_text("examples of “person ride horse”")
    assert "Item" not in why.inner_text()
    why.locator("summary").click()
    assert "the horse" in why.locator(".matched").first.inner_text()
    assert "seen in 1" in why.inner_text()
    score = row(page, "ride").locator(".score").inner_text()
    assert why.locator(".factor b").first.inner_text() == score


def test_the_slider_and_the_search_cover_photos_not_yet_shown(visit, report):
    page = visit(report)
    assert page.locator(".photo").count() < 21
    assert page.inner_text("#count") == "21 photos"
    for query, count in {
        "someone riding an animal": 10,
        "horses next to a man": 10,
        "a person on a horse and wearing a hat": 10,
        "people not riding a horse": 10,
        "person not wearing a hat": 0,
        "red hats": 20,
        "someone riding something": 10,
        "* wear *": 20,
        "007": 1,
    }.items():
        page.fill("#query", query)
        assert page.inner_text("#count").split()[0] == str(count), query
    page.fill("#query", "person riding a zebra")
    assert "“zebra”" in page.inner_text("#reading")
    assert page.inner_text("#more") == "Nothing found."
    page.fill("#query", "")
    page.fill("#floor", "0.82")  # two objects at 0.9 cap a score at 0.81
    assert page.locator(".photo").count() == 0


def test_a_search_while_scrolled_shows_the_best_match(visit, report):
    page = visit(report)
    page.evaluate("scrollTo(0, 2500)")
    page.fill("#query", "riding")
    expect(page.locator(".photo").first).to_be_in_viewport(ratio=1)


def test_a_phone_reaches_the_last_photo_and_can_read_the_labels(visit, report):
    page = visit(report, PHONE)
    row(page, "ride").click()
    page.locator(".why summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    assert page.locator(".figure text").first.bounding_box()["height"] >= 13
    page.wait_for_function(
        "() => (scrollTo(0, 1e9), document.querySelectorAll('.photo').length === 21)"
    )


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_line_stays_in_place_when_one_above_it_closes(visit, report, width):
    page = visit(report, width)
    first, second = page.locator(".photo").nth(1).locator(".relation").all()
    first.click()
    page.locator(".why summary").click()
    second.click()
    expect(second).to_have_attribute("aria-expanded", "true")
    assert is_uncovered(second)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_keyboard_keeps_the_line_and_its_boxes_in_sight(visit, report, width):
    page = visit(report, width)
    page.focus("#floor")
    for key in ["Tab"] * 8 + ["Shift+Tab"] * 7:
        page.keyboard.press(key)
        assert is_uncovered(page.locator(":focus"))
        assert is_uncovered(page.locator(".photo:focus-within .figure"))
        assert len(lit_objects(page)) == 2
    page.keyboard.press("Enter")
    page.wait_for_selector(".why")
    page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    expect(page.locator(".why")).to_have_count(0)
    expect(page.locator(".relation").first).to_be_focused()


def test_corrections_outlive_a_reload_and_each_round_adds_to_the_last(
    visit, cli, model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model.save("m.relsage")
    write_scenes(map(stable_scene, range(3)), "boxes.jsonl")
    write_photos(tmp_path / "photos", range(3))
    options = "--model", "m.relsage", "--images", "photos", "--report", "report.html"
    assert cli("relate", "boxes.jsonl", *options).status == 0
    page = visit(tmp_path / "report.html")

    def download_and_teach(count):
        with page.expect_download() as download:
            press(page, f"Download {count} corrections")
        download.value.save_as(download.value.suggested_filename)
        assert cli(*shlex.split(page.inner_text("#command code"))[1:]).status == 0
        return RelationModel.load("m.relsage")

    correct(page, row(page, "ride"), "next to")
    correct(page, row(page, "wear"), "has", new=True)
    press(page, "Undo")
    correct(page, row(page, "next to", photo=1), "groom", new=True)
    page.reload()
    assert page.locator("ins").all_inner_texts() == ["next to", "groom"]
    expect(page.locator(".photo").nth(1).locator(".caption", has_text="groom")).to_be_visible()
    weight_of_one = download_and_teach(2).predicate_counts["groom"]
    row(page, "wear", photo=2).click()
    press(page, "Not related")
    taught = download_and_teach(3)
    page.fill("#query", "groom")
    assert page.inner_text("#count") == "1 photo"
    page.fill("#query", "wearing")
    assert page.inner_text("#count") == "2 photos"

    told = [{*scene.triples()} for scene in taught.summarize_many(read_scenes("boxes.jsonl"))]
    assert told[0] == {("person", "next to", "horse"), ("person", "wear", "hat")}
    assert ("person", "groom", "horse") in told[1]
    assert told[2] == {("person", "ride", "horse")}
    assert taught.predicate_counts["groom"] == weight_of_one


def test_a_correction_strikes_out_only_its_own_line(visit, model, tmp_path):
    scene = model.predict(stable_scene(0), k=3)
    scene = scene.replace(relations=[r for r in scene.relations if (r.subject, r.object) == (0, 1)])
    report = Report(tmp_path / "r.html", model, Request(k=3), lambda _: None)
    report.add(scene)
    report.finish()
    page = visit(tmp_path / "r.html")
    correct(page, row(page, "next to"), "ride")
    assert page.locator("del").all_inner_texts() == ["next to"]


def test_a_typo_gets_a_remark_and_a_wrong_object_teaches_nothing(visit, report):
    page = visit(report)
    row(page, "wear").click()
    page.fill(".correct input", "rdie")
    page.keyboard.press("Enter")
    expect(page.locator(".remark")).to_contain_text("Did you mean “ride”?")
    assert page.locator("ins").count() == 0
    page.keyboard.press("Enter")
    assert page.locator("ins").all_inner_texts() == ["ride"]
    row(page, "horse").click()
    press(page, "That is no person")
    assert page.locator("ins").all_inner_texts() == ["wrong object"] * 2
    with page.expect_download() as download:
        page.click("#save")
    scene = json.loads(download.value.path().read_text())
    assert scene["relations"] == scene["unrelated"] == []


def test_users_words_stay_text(visit, tmp_path):
    scene = stable_scene(0).replace(image=MARKUP)
    scene.objects[0] = replace(scene.objects[0], label=MARKUP)
    scene.relations[0] = replace(scene.relations[0], predicate=MARKUP)
    model = RelationModel()
    model.learn([scene])
    write_report([model.predict(scene)], tmp_path / "r.html", model, model_file=tmp_path / "<b>")
    page = visit(tmp_path / "r.html")
    row(page, "horse").click()
    assert MARKUP in page.inner_text(".why")
    assert page.inner_text("h2") == MARKUP.rpartition("/")[2]
    assert MARKUP in page.locator(".chip").all_inner_texts()
    assert page.locator("img, code b").count() == 0


def test_the_score_page_names_confusions_and_sorts(visit, cli, model, tmp_path):
    truth = [stable_scene(number) for number in range(8)]
    truth[0].relations[0] = replace(truth[0].relations[0], predicate="next to")
    write_scenes(truth, tmp_path / "truth.jsonl")
    model.save(tmp_path / "m.relsage")
    options = "--model", tmp_path / "m.relsage", "--report", tmp_path / "scores.html"
    assert cli("evaluate", tmp_path / "truth.jsonl", *options).status == 0
    card = visit(tmp_path / "scores.html").locator(".card", has_text="confused with")
    assert "ride" in card.locator("tr", has_text="next to").inner_text()
    headings = card.locator("th").all_inner_texts()
    assert set(headings[1:]) <= set(card.locator("dt").all_inner_texts())
    for order in ["next to", "ride", "wear"], ["wear", "ride", "next to"]:
        card.locator("th button").first.click()
        assert card.locator("td:first-child").all_inner_texts() == order


def test_a_report_replaces_only_a_report(model, tmp_path):
    path = tmp_path / "index.html"
    path.write_text("mine")
    with pytest.raises(OutputError, match="is not relsage's"):
        write_report([], path, model)
    write_report([], path, model, force=True)
    write_report([Scene(image="second")], path, model)
    assert "second" in path.read_text()


def test_a_full_report_says_so_and_the_job_goes_on(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MAX_PHOTOS", 2)
    monkeypatch.chdir(tmp_path)
    model.save("m.relsage")
    write_scenes(map(stable_scene, range(5)), "boxes.jsonl")
    options = ["--model", "m.relsage", "--report", "r.html", "--out", "o.csv"]
    assert "holds the first 2 photos" in cli("relate", "boxes.jsonl", *options).err
    assert "004.png" in (tmp_path / "o.csv").read_text()
