"""The app, in Chromium against the real server."""

import pytest
from playwright.sync_api import expect

from tests.browsing import DESKTOP, MARKUP, PHONE, correct, is_uncovered, press, row
from tests.tagging.support import SIZE

at_both_sizes = pytest.mark.parametrize("width", [DESKTOP, PHONE])
SQUARE = [(0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8), (0.2, 0.2)]
ZIGZAG = [(0.1, 0.8), (0.3, 0.2), (0.5, 0.8), (0.7, 0.2), (0.9, 0.8)]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def saved(page, words):
    expect(page.locator("#notice")).to_contain_text(f"Saved: {words}")


def on_screen(element, points):
    """`points` are in fractions of the element."""
    element.scroll_into_view_if_needed()
    place = element.bounding_box()
    return [(place["x"] + x * place["width"], place["y"] + y * place["height"]) for x, y in points]


def drag(page, element, points):
    first, *rest = on_screen(element, points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


def touch(page, element, points):
    finger = page.context.new_cdp_session(page)
    for number, (x, y) in enumerate(on_screen(element, points)):
        kind = "touchMove" if number else "touchStart"
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def type_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, locator):
    expect(locator).to_be_visible()
    for _ in range(60):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("Tab does not reach it")


@at_both_sizes
def test_each_view_has_an_address_that_outlives_a_reload(visit, app, width):
    page = visit(app.url, width)
    expect(page.locator(".tile")).to_have_count(24)
    page.click("text=Next →")
    expect(page.locator(".tile")).to_have_count(6)
    page.fill("#query", "a man riding horses")
    page.keyboard.press("Enter")
    expect(page.locator(".reading")).to_contain_text("person ride horse")
    page.reload()
    expect(page.locator("#count")).to_have_text("15 of 30 photos")
    assert fits(page)
    page.locator(".tile").first.click()
    expect(page.locator(".relation.matches")).to_contain_text("ride")
    page.reload()
    page.click("text=Photos like this")
    expect(page.locator(".tile").first).to_contain_text("Matched: person")
    page.go_back()
    expect(page.locator(".relation.matches")).to_be_visible()
    page.select_option("#search-by", "name")
    page.fill("#query", "012")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(1)
    page.goto(f"{app.url}?q=a hat riding a hat")
    expect(page.locator(".empty")).to_have_text("Nothing found.")
    page.goto(f"{app.url}?photo=99")
    expect(page.locator(".error")).to_contain_text("has no photo 99")


@at_both_sizes
def test_a_correction_holds_shows_what_it_changed_and_can_be_undone(visit, app, width):
    page = visit(f"{app.url}?photo=2", width)
    correct(page, row(page, "next to"), "groom", new=True)
    saved(page, "person groom horse")
    assert page.locator(".figure .caption", has_text="groom").is_visible()
    page.reload()
    expect(row(page, "groom")).to_contain_text("certain")
    expect(page.locator(".changes ins").first).to_have_text("person groom horse")
    assert fits(page)
    page.locator(".changes a").first.click()
    expect(page.locator("h1")).not_to_have_text("001.png")
    row(page, "groom").click()
    expect(page.locator(".gist")).to_contain_text("a taught example")
    expect(page.locator(".example-photos img")).to_have_attribute("alt", "001.png")
    bars = [
        int(x.rstrip("%").lstrip("<")) for x in page.locator(".claim .number").all_inner_texts()
    ]
    assert bars == sorted(bars, reverse=True)
    page.click("nav >> text=Lessons")
    expect(page.locator(".lesson")).to_contain_text("other photos")
    assert fits(page)
    with page.expect_download() as download:
        page.click("text=Export corrected scenes")
    assert "groom" in download.value.path().read_text()
    page.click(".lesson button")
    expect(page.locator(".empty")).to_contain_text("No lessons yet")
    app.settle()
    assert not any("groom" in scene.caption for scene in app.library.scenes())


def test_rejecting_and_linking_by_keyboard(visit, app):
    page = visit(f"{app.url}?photo=1")
    tab_to(page, row(page, "wear"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("button", name="Not related"))
    assert is_uncovered(page.locator(":focus"))
    page.keyboard.press("Enter")
    saved(page, "the person and the hat are not related")
    expect(page.locator(".relation:visible")).to_have_count(1)
    tab_to(page, page.locator(".linking summary"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("Subject"))
    type_keys(page, "ArrowDown", "Tab", *"wear", "Tab", "ArrowDown", "Tab", "Enter")
    saved(page, "horse wear hat")


@at_both_sizes
def test_boxes_are_drawn_moved_relabeled_and_deleted(visit, app, width):
    page, pull = visit(f"{app.url}?photo=2&tab=objects", width), drag if width > PHONE else touch
    figure = page.locator(".figure")
    pull(page, figure, [(0.05, 0.05), (0.15, 0.15), (0.25, 0.25)])
    page.get_by_label("What it is").fill("bird")
    type_keys(page, "Enter", "Enter")
    saved(page, "a new box: bird")
    row(page, "bird").click()
    pull(page, figure, [(0.15, 0.15), (0.2, 0.15), (0.35, 0.15)])
    pull(page, figure, [(0.45, 0.25), (0.5, 0.3), (0.5, 0.35)])
    press(page, "Save")
    saved(page, "the bird's box is moved")
    row(page, "hat").click()
    page.get_by_label("What it is").fill("helmet")
    type_keys(page, "Enter", "Enter")
    saved(page, "helmet, not hat")
    row(page, "horse").click()
    assert fits(page)
    press(page, "Delete")
    saved(page, "that is no horse")
    (scene,) = app.library.teacher.corrected_scenes()
    assert [thing.label for thing in scene.objects] == ["person", "helmet", "bird"]
    wanted = [share * side for share, side in zip((0.25, 0.05, 0.5, 0.35), SIZE * 2, strict=True)]
    assert scene.objects[2].box == pytest.approx(wanted, abs=2)
    press(page, "Relations")
    expect(row(page, "helmet")).to_contain_text("wear")


def test_a_box_is_added_and_moved_by_keyboard(visit, app):
    page = visit(f"{app.url}?photo=2&tab=objects")
    tab_to(page, page.get_by_role("button", name="Add a box"))
    type_keys(page, "Enter", *"hat", "Shift+Tab", "ArrowLeft", "Shift+ArrowDown", "Tab", "Enter")
    saved(page, "a new box: hat")
    assert app.library.store.entry(2).scene.objects[3].box == pytest.approx(
        (81.6, 63, 153.6, 118.8)
    )


@at_both_sizes
def test_questions_teach_a_new_predicate(visit, app, width):
    page = visit(f"{app.url}?view=teach", width)
    page.get_by_label("Object").fill("horses")
    page.get_by_label("Predicate").fill("groom")
    type_keys(page, "Enter", "Enter")
    tab_to(page, page.locator(".question button").first)
    for count in range(1, 4):
        page.keyboard.press("Enter")
        expect(page.locator(".question ins")).to_have_count(count)
    assert fits(page)
    expect(page.locator(".heading")).to_contain_text("3 examples of “groom”")
    app.settle()
    page.click("text=See what it finds now")
    expect(page.locator(".tile").nth(3)).to_contain_text("person groom horse")


@at_both_sizes
def test_the_pad_learns_and_recognizes_symbols(visit, app, width):
    page, pull = visit(f"{app.url}?view=sketch", width), drag if width > PHONE else touch
    pad = page.locator(".pad")
    for label, points in ("square", SQUARE), ("zigzag", ZIGZAG):
        pull(page, pad, points)
        page.get_by_label("What it is").fill(label)
        page.keyboard.press("Enter")
        saved(page, f"a drawing of “{label}”")
    pull(page, pad, ZIGZAG)
    expect(page.locator(".answer")).to_have_text("zigzag")
    assert page.locator(".part-list li").count() > 0
    assert page.locator(".pad .parts polyline").count() > 0
    assert fits(page)
    press(page, "Clear")
    pad.focus()
    sides = [f"Arrow{way}" for way in ("Left", "Up", "Right", "Down") for _ in range(8)]
    type_keys(page, "Space", *sides, "Space")
    expect(page.locator(".answer")).to_have_text("square")
    press(page, "Forget this drawing of square")
    page.reload()
    expect(page.locator(".symbol b")).to_have_text(["zigzag"])


def test_users_words_stay_text(visit, app):
    app.api.post("photos/1/lessons", json={"kind": "set", "subject": 1, "label": MARKUP})
    lesson = {"kind": "relate", "subject": 0, "predicate": MARKUP, "object": 1}
    app.api.post("photos/1/lessons", json=lesson)
    app.api.post("sketch/lessons", json={"label": MARKUP, "strokes": [SQUARE]})
    for address in "?photo=1", "?view=lessons", "?view=sketch", f"?q={MARKUP}", f"?name={MARKUP}":
        page = visit(app.url + address)
        assert MARKUP in page.inner_text("main")
        assert page.locator("img[src=x]").count() == 0


def test_typing_outlives_a_change_that_another_lesson_makes(visit, app):
    page = visit(f"{app.url}?photo=2")
    row(page, "next to").click()
    page.fill(".correct input", "half a wo")
    lesson = {"kind": "relate", "subject": 0, "predicate": "groom", "object": 1}
    app.api.post("photos/4/lessons", json=lesson)
    app.settle()
    page.evaluate("poll()")
    expect(page.locator(".correct input")).to_be_focused()
    expect(page.locator(".correct input")).to_have_value("half a wo")
    page.keyboard.press("Escape")
    expect(row(page, "groom")).to_be_visible()


def test_quick_answers_are_all_saved_and_counted(visit, app):
    page = visit(f"{app.url}?view=teach&predicate=groom&object=horse")
    page.locator(".question .primary").evaluate_all("all => all.slice(0, 4).map(x => x.click())")
    expect(page.locator(".question ins")).to_have_count(4)
    page.reload()
    expect(page.locator(".heading")).to_contain_text("4 examples")


def test_a_moved_box_is_saved_when_another_is_chosen(visit, app):
    page = visit(f"{app.url}?photo=2&tab=objects")
    row(page, "hat").click()
    page.keyboard.press("ArrowLeft")
    row(page, "horse").click()
    saved(page, "the hat's box is moved")


def test_a_lesson_that_could_not_be_saved_is_not_shown_as_done(visit, app):
    page = visit(f"{app.url}?photo=1")
    page.route("**/lessons", lambda route: route.abort())
    correct(page, row(page, "ride"), "next to")
    expect(page.locator("#notice.error")).to_contain_text("does not answer")
    assert row(page, "ride").is_visible()
