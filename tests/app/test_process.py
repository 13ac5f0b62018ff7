"""`relsage serve` as a process: indexing a folder, and being killed."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from relsage import Library
from tests.tagging.support import stable_model, write_photos

# Corrects its photo's first line as fast as the page allows, and notes what was shown as saved.
KEEP_TEACHING = """async (tab) => {
    const until = async (find) => {
        while (!find()) await new Promise((done) => setTimeout(done, 5));
        return find();
    };
    window.shownAsSaved = [];
    for (let number = 0; ; number++) {
        const word = `verb ${tab} ${number}`;
        document.querySelector(".relation").click();
        const input = await until(() => document.querySelector(".correct input"));
        input.value = word;
        input.form.requestSubmit();
        document.querySelector(".remark button:last-child").click();
        await until(() => document.querySelector("#notice.saved")?.textContent.includes(word));
        shownAsSaved.push(word);
    }
}"""


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "tests.tagging.support", "serve", *arguments, "--port", "0"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(filter(None, (re.search(r"http://\S+", x) for x in process.stderr)))[0]
        finally:
            process.kill()


def test_a_folder_is_indexed_while_it_is_shown(visit, tmp_path):
    stable_model().save(tmp_path / "m.relsage")
    photos = write_photos(tmp_path / "photos", range(300))
    (photos / "broken.jpg").write_bytes(b"no photo")
    with serving(photos, "--model", tmp_path / "m.relsage") as url:
        page = visit(url)
        expect(page.locator("#jobs")).to_contain_text("Indexing")
        expect(page.locator("#count")).to_have_text("300 photos")
        expect(page.locator("#jobs details")).to_contain_text("broken.jpg")
    assert len(Library(photos / "relsage.db")) == 300


def test_lessons_shown_as_done_in_two_tabs_outlive_a_kill(visit, folder):
    with serving(folder / "photos.db") as url:
        tabs = [visit(f"{url}?photo={id_}") for id_ in (1, 2)]
        for number, tab in enumerate(tabs):
            tab.evaluate(f"void ({KEEP_TEACHING})({number})")
        while min(tab.evaluate("shownAsSaved.length") for tab in tabs) < 5:
            tabs[0].wait_for_timeout(20)
    shown = [word for tab in tabs for word in tab.evaluate("shownAsSaved")]
    with Library("photos.db") as library:
        kept = {
            lesson.words.partition(" horse")[0] for lesson in library.teacher.lessons(count=999)
        }
        assert kept >= {f"person {word}" for word in shown}
        list(library.catch_up())
        assert not library.database.rows("SELECT 1 FROM updates")
