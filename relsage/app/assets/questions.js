// Teaching one predicate, by answering for the pairs that the model is least sure of.

const QUESTION_SIDE = 640, GOOD_EXAMPLES = 10;

function question({ id, photo, others }) {
  const [line] = photo.lines, { subject, object, predicate } = line;
  const figure = makeFigure(photo, { side: QUESTION_SIDE }), answers = html("div", { class: "buttons" });
  figure.draw({ objects: photo.objects, places: [subject, object], lit: true });

  async function answer(lesson) {
    const saved = await save(`photos/${id}/lessons`, "POST", lesson);
    const { words } = saved.photo.lessons.find((each) => each.id === saved.lesson);
    refill(answers, html("ins", {}, `Saved: ${words}`), button("Undo", () => undoLesson(saved.lesson, () => ask().querySelector("button").focus())));
  }

  function choose(lesson) {
    refill(answers, muted("Saving…"));
    (element.nextElementSibling?.querySelector("button") ?? byId("more-questions")).focus();
    return answer(lesson).catch((error) => {
      ask();
      throw error;
    });
  }

  const ask = () => refill(answers,
    button("Yes", () => choose({ kind: "relate", subject, object, predicate }), { class: "primary" }),
    others.map((other) => button(`No: ${other}`, () => choose({ kind: "relate", subject, object, predicate: other }))),
    button("Not related", () => choose({ kind: "unrelate", subject, object })),
    link("Something else…", { photo: id }, { class: "button" }));
  const element = html("li", { class: "tile question" },
    html("div", { class: "frame" }, figure.element),
    html("div", { class: "words" }, html("p", { class: "sentence" }, [...sentence(photo.objects, line).children], "?"), ask()));
  return element;
}

views.teach = async (parameters) => {
  const { predicate, subject, object } = parameters, isNew = predicate && !vocabulary.predicates.includes(predicate);
  const labelField = (label, value) => html("input", { "aria-label": label, placeholder: `${label}: any`, value, list: "labels", autocapitalize: "off" });
  const [first, second] = [labelField("Subject", subject), labelField("Object", object)];
  const form = wordForm({
    kind: "predicate", known: [...vocabulary.predicates, ...(isNew ? [predicate] : [])], prompt: "Predicate, as in “ride”",
    value: predicate, action: "Ask me", before: first, after: second,
    submit: (word) => go(address({ view: "teach", subject: first.value.trim(), predicate: word, object: second.value.trim() })),
  });
  const grid = html("ol", { class: "grid questions" }), foot = html("div"), progress = html("span", { class: "muted", role: "status" });

  function refresh() {
    const examples = Object.hasOwn(vocabulary.taught, predicate) ? vocabulary.taught[predicate] : 0;
    if (examples) progress.textContent = `${counted(examples, "example")} of “${predicate}” so far. About ${GOOD_EXAMPLES} will do.`;
    else progress.textContent = "";
  }

  async function askMore() {
    const offers = await api(`unsure${address({ predicate, subject, object })}`);
    const none = isNew && !subject && !object
      ? "A new predicate needs a start. Name its usual subject or object above, or link two objects in a photo."
      : "No photo has such a pair left to ask about.";
    refill(grid, offers.map((offer) => question(offer)));
    refill(foot, offers.length
      ? html("div", { class: "buttons pager" }, button("More questions", async () => {
        await askMore();
        grid.querySelector("button")?.focus();
      }, { id: "more-questions" }), link("See what it finds now", { q: [subject || "something", predicate, object].join(" ").trim() }, { class: "button" }))
      : html("p", { class: "empty" }, none));
  }

  if (predicate) await askMore();
  refresh();
  return {
    refresh,
    title: "Teach",
    element: html("div", {}, heading("Teach a predicate", progress),
      html("div", { class: "card ask" },
        muted("Name a predicate, known or new, and you are asked about the pairs that the model is least sure of. Skip any that you cannot tell."),
        form, html("datalist", { id: "labels" }, vocabulary.labels.map((label) => new Option(label)))),
      grid, foot),
  };
};
