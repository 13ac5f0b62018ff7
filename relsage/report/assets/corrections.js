// The user's corrections, one a pair, and the scenes file that `relsage teach` takes.

const NOT_RELATED = null;
const corrected = new Set(); // photos
let unsaved = false;

const pairOf = (relation) => `${relation.subject},${relation.object}`;

// A predicate, NOT_RELATED, or undefined to take the correction back.
function setCorrection(photo, relation, predicate) {
  if (predicate === undefined) photo.corrections.delete(pairOf(relation));
  else photo.corrections.set(pairOf(relation), { subject: relation.subject, predicate, object: relation.object });
  if (photo.corrections.size) corrected.add(photo);
  else corrected.delete(photo);
  const count = [...corrected].reduce((sum, one) => sum + one.corrections.size, 0);
  unsaved = count > 0;
  byId("pending").hidden = count === 0;
  byId("save").textContent = `Save ${counted(count, "correction")}`;
}

function correctionForm(photo, relation, changed) {
  const apply = (predicate) => {
    setCorrection(photo, relation, predicate);
    changed();
  };
  const input = html("input", {
    list: "known-predicates", required: "", pattern: ".*[^\\s_].*",
    placeholder: "a better predicate", "aria-label": "The right predicate",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const words = input.value.trim();
    apply(/^(un|not[\s_]+)related$/i.test(words) ? NOT_RELATED : words);
  };
  return html("form", { class: "correct", onsubmit },
    input,
    html("button", {}, "Correct"),
    html("button", { type: "button", onclick: () => apply(NOT_RELATED) }, "Not related"),
    photo.corrections.has(pairOf(relation)) && html("button", { type: "button", onclick: () => apply(undefined) }, "Undo"));
}

function correctedScene(photo) {
  const all = [...photo.corrections.values()];
  return {
    ...photo.details.scene,
    relations: all.filter((one) => one.predicate !== NOT_RELATED),
    unrelated: all.filter((one) => one.predicate === NOT_RELATED).map((one) => [one.subject, one.object]),
  };
}

byId("save").addEventListener("click", () => {
  const lines = [...corrected].map((photo) => `${JSON.stringify(correctedScene(photo))}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  unsaved = false;
  html("a", { href, download: "corrections.jsonl" }).click();
});

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
