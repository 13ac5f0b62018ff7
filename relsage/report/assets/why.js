// Why a relation has its score: the factors, the learned items that voted, and the runner-up.

const bar = (share) => html("span", { class: "bar", style: `--share: ${100 * share}%` });
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

async function unpackWhys(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function factorsLine({ factors, labels, answer }) {
  const meanings = {
    predicate: `${answer.predicate}, if related`,
    related: "related",
    plausible: "boxes and labels allow it",
    subject: `${labels[0]} is there`,
    object: `${labels[1]} is there`,
  };
  const factor = (value, meaning) => html("span", { class: "factor" }, html("b", {}, value.toFixed(2)), html("span", {}, meaning));
  return html("div", { class: "factors" },
    factor(answer.score, "score"),
    Object.entries(factors).flatMap(([name, value], at) => [at ? "×" : "=", factor(value, meanings[name] ?? name)]));
}

function itemPanel(item, open) {
  const [subject, object] = item.labels ?? ["*", "*"];
  const kind = item.taught ? "taught" : counted(item.examples, "example");
  const facts = (name) => item[name].map((words) => html("li", { class: name }, words));
  return html("details", open ? { open: "" } : {},
    html("summary", {},
      html("span", { class: "score" }, percent(item.share), bar(item.share)),
      `${subject} ${item.predicate} ${object} `, html("span", { class: "muted" }, `· ${kind}`)),
    html("ul", { class: "facts" }, facts("matched"), facts("unmatched")),
    html("p", { class: "sources" }, `Item ${item.id}`, item.sources.length && `, seen in ${item.sources.join(", ")}`));
}

function whyPanel(why) {
  const { answer } = why;
  const rivalPanel = (rival) => html("section", {},
    html("h3", {}, `${rival.score > answer.score ? "Ahead of it is" : "Why not"} ${rival.predicate} (${rival.score.toFixed(2)})`),
    rival.items.map((item) => itemPanel(item, false)));
  return [
    factorsLine(why),
    ...why.notes.map((note) => html("p", { class: "muted" }, note)),
    html("section", {},
      html("h3", {}, `Why ${answer.predicate}: what it resembles`),
      answer.items.map((item, at) => itemPanel(item, at === 0)),
      answer.others && html("p", { class: "sources" }, `${percent(answer.other_share)} from ${counted(answer.others, "more item")}`),
      !answer.items.length && html("p", { class: "muted" }, "Nothing learned for it has labels like these.")),
    ...why.rivals.map(rivalPanel),
  ];
}
