"""The report, in real Chromium."""

import shutil

import pytest
from msgspec.structs import replace

from relsage import RelationModel, Tagger
from relsage.errors import OutputError
from relsage.formats import read_scenes, write_scenes
from relsage.relations import Request
from relsage.report import explorer
from relsage.report.explorer import Report
from relsage.scene import Scene
from relsage.tagging.relater import Relater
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
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a report offline. A script error, or a request for anything else, fails the test."""
    context = browser.new_context(offline=True)
    faults = []

    def open_page(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def report(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    photos = {scene.image: paint(scene) for scene in map(stable_scene, range(20))}
    tagger = Tagger(model, detector=BlockDetector(masks=True))
    scenes = [tagger.tag(photo).replace(image=name) for name, photo in photos.items()]
    write_report([*scenes, Scene(image="empty")], path, model, lambda one: photos.get(one.image))
    return path


def row(page, photo, predicate):
    return page.locator(".photo").nth(photo).locator(".relation", has_text=predicate)


def test_pointing_lights_up_the_objects_and_clicking_shows_why(visit, report):
    page = visit(report)
    figure = page.locator(".figure").first
    assert figure.locator(".object").count() == figure.locator(".object image").count() == 3
    assert sorted(figure.locator(".caption").all_text_contents()) == ["ride", "wear"]
    row(page, 0, "wear").hover()
    lit = figure.locator(".lit .object").evaluate_all("all => all.map(one => one.dataset.object)")
    assert lit == ["0", "2"]
    row(page, 0, "ride").click()
    why = page.locator(".why")
    assert "person ride horse" in why.locator("summary").first.inner_text()
    assert "the horse" in why.locator(".matched").first.inner_text()
    assert "seen in 1" in why.inner_text()
    assert "Why not" in why.inner_text()
    score = row(page, 0, "ride").locator(".score").inner_text()
    assert why.locator(".factor b").first.inner_text() == score


def test_the_slider_and_the_search_cover_photos_not_yet_shown(visit, report):
    page = visit(report)
    assert page.locator(".photo").count() < 21
    assert page.inner_text("#count") == "40 relations in 21 photos"
    page.fill("#predicate", "Next")
    assert page.inner_text("#count") == "10 relations in 10 photos"
    scores = [float(text) for text in page.locator(".relation .score").all_inner_texts()]
    assert scores == sorted(scores, reverse=True)
    page.fill("#object", "hat")
    assert page.inner_text("#more") == "Nothing matches."
    page.fill("#predicate", "*")
    page.fill("#subject", "person")
    assert page.inner_text("#count") == "20 relations in 20 photos"
    page.fill("#floor", "0.82")  # two objects at 0.9 cap a score at 0.81
    assert page.locator(".photo").count() == 0


def test_scrolling_reaches_the_last_photo_and_a_phone_needs_no_sideways_scroll(visit, report):
    page = visit(report, width=360)
    row(page, 0, "ride").click()
    page.wait_for_selector(".why")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.wait_for_function(
        "() => (scrollTo(0, 1e9), document.querySelectorAll('.photo').length === 21)"
    )


def test_corrections_made_on_the_page_change_the_model_s_answers(visit, cli, model, tmp_path):
    model.save(before := tmp_path / "before.relsage")
    write_scenes(map(stable_scene, range(3)), boxes := tmp_path / "boxes.jsonl")
    images, report = write_photos(tmp_path / "photos", range(3)), tmp_path / "report.html"
    assert cli("relate", boxes, "--model", before, "--images", images, "--report", report)[0] == 0

    page = visit(report)
    changes = [(0, "ride", "next to"), (0, "wear", "drop"), (1, "next to", "groom")]
    for photo, predicate, better in changes:
        row(page, photo, predicate).click()
        page.fill(".correct input", better)
        page.keyboard.press("Enter")
        if better == "drop":
            page.get_by_role("button", name="Undo").click()
        row(page, photo, predicate).click()
    row(page, 2, "wear").click()
    page.get_by_role("button", name="Not related").click()
    assert page.locator("ins").all_inner_texts() == ["next to", "groom", "not related"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Save 3 corrections").click()
    download.value.save_as(corrections := tmp_path / "corrections.jsonl")

    after = tmp_path / "after.relsage"
    assert cli("teach", corrections, "--model", before, "--out", after).status == 0
    answers = [
        {(one.subject, one.object): one for one in scene.relations}
        for scene in RelationModel.load(after).predict_many(read_scenes(boxes))
    ]
    assert [answers[0][0, 1].predicate, answers[0][0, 2].predicate] == ["next to", "wear"]
    assert answers[1][0, 1].predicate == "groom"
    assert answers[2][0, 2].score < 0.01


def test_users_words_stay_text(visit, tmp_path):
    markup = '</script><img src=x onerror="document.title=1"><!--'
    scene = stable_scene(0).replace(image=markup)
    scene.objects[0] = replace(scene.objects[0], label=markup)
    scene.relations[0] = replace(scene.relations[0], predicate=markup)
    model = RelationModel()
    model.learn([scene])
    write_report([model.predict(scene)], tmp_path / "r.html", model, model_file=tmp_path / "<b>")
    page = visit(tmp_path / "r.html")
    row(page, 0, "horse").first.click()
    assert markup in page.inner_text(".why")
    assert page.inner_text("h2") == markup.rpartition("/")[2]
    assert markup in page.locator(".chip").all_inner_texts()
    assert page.locator("img, code b").count() == 0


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
