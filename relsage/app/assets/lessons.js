// The lessons that were given, what each did to other photos, and taking one back.

const LESSONS_A_PAGE = 30;

async function undoLesson(id, after) {
  await save(`lessons/${id}`, "DELETE");
  notify("saved", html("span", {}, "Taken back."));
  await after();
}

function announce(saved, afterUndo) {
  const { words } = saved.photo.lessons.find((lesson) => lesson.id === saved.lesson);
  notify("saved", html("span", {}, html("b", {}, "Saved: "), words, saved.remarks.map((remark) => muted(remark))),
    button("Undo", () => undoLesson(saved.lesson, afterUndo)));
}

function thumbnail(photo) {
  const image = html("img", { src: `api/photos/${photo}/picture?side=240`, alt: `Photo ${photo}`, loading: "lazy" });
  image.addEventListener("error", () => image.replaceWith(html("span", { class: "muted" }, image.alt)));
  return html("span", { class: "thumbnail" }, image);
}

function changeTile({ photo, lost, gained }) {
  const lines = (tag, all) => [...new Set(all)].slice(0, 2).map((words) => html(tag, {}, words));
  return html("li", {}, link([thumbnail(photo), html("span", { class: "lines" }, lines("del", lost), lines("ins", gained))], { photo }));
}

function lessonList(lessons, afterUndo, { withPhotos }) {
  return html("ol", { class: "lessons" }, lessons.map((lesson) => {
    const { id, words, photo, changed, changes } = lesson;
    const unchanged = lesson.is_merged ? "Applied to the other photos together with a later lesson" : "Changed no other photo";
    const effect = changed ? `Changed ${counted(changed, "other photo")}` : unchanged;
    return html("li", { class: "lesson" },
      withPhotos && photo && link(thumbnail(photo), { photo }),
      html("div", { class: "what" }, html("b", {}, words),
        muted(lesson.is_spreading ? `Going through the other photos… ${changed || ""}` : effect)),
      button("Undo", () => undoLesson(id, afterUndo), { "aria-label": `Undo: ${words}` }),
      changes.length > 0 && html("ul", { class: "changes" }, changes.map(changeTile)));
  }));
}

views.lessons = async (parameters) => {
  const page = Math.max(parseInt(parameters.page, 10) || 1, 1), body = html("div");
  const exported = (words, path) => html("a", { class: "button", href: `api/export/${path}`, download: "" }, words);
  let shown;

  async function refresh() {
    const lessons = await api(`lessons?start=${(page - 1) * LESSONS_A_PAGE}&top=${LESSONS_A_PAGE}`);
    if (shown === JSON.stringify(lessons)) return;
    shown = JSON.stringify(lessons);
    refill(body, lessons.length
      ? html("div", { class: "card" }, lessonList(lessons, refresh, { withPhotos: true }))
      : html("p", { class: "empty" }, "No lessons yet. Open a photo and correct a line, or answer some questions under Teach."),
    pager(parameters, page, Math.ceil(status.lessons / LESSONS_A_PAGE)));
  }

  await refresh();
  const exports = html("span", { class: "buttons" },
    exported("Export the model", "model"), exported("Export corrected scenes", "scenes"));
  return { title: "Lessons", refresh, element: html("div", {}, heading("Lessons", exports), body) };
};
