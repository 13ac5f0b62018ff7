// The list of photos: searching it, and building each card only when it comes into view.

const PARTS = ["subject", "predicate", "object"];
const CARDS_AT_ONCE = 6;

const photos = [...document.querySelectorAll("script.summary")].map((node) => ({
  ...JSON.parse(node.textContent), source: node.nextElementSibling, corrections: new Map(),
}));
const words = PARTS.map((_, part) => new Set(photos.flatMap((photo) => photo.rows.map((row) => row.words[part]))));
let listed = [];

function makeCard(photo) {
  const details = (photo.details ??= JSON.parse(photo.source.textContent));
  const relations = photo.passing.map((at) => ({ ...details.relations[at], at, score: photo.rows[at].score }));
  const graph = relations.filter((relation) => relation.in_graph);
  const list = html("ol", { class: "relations" });
  const { figure, draw } = makeFigure(details, photo.name, { choose });
  let chosen;

  const repeatsOf = (relation) => relations.filter((other) => other.line === relation.line);

  function light(relation) {
    draw(graph.length ? graph : relations.slice(0, 1), relation ?? chosen);
  }

  async function choose(relation) {
    photo.whys ??= await unpackWhys(details.whys);
    chosen = chosen === relation ? undefined : relation;
    refresh(relation);
  }

  // A line's repeats are counted, and listed only while one of them is open.
  function refresh(focused) {
    const listed = relations.filter((one) => repeatsOf(one)[0] === one || repeatsOf(one).includes(chosen));
    list.replaceChildren(...listed.map(item));
    list.children[listed.indexOf(focused)]?.firstChild.focus({ preventScroll: true });
    light();
  }

  function item(relation) {
    const repeats = repeatsOf(relation), count = repeats.includes(chosen) ? 1 : repeats.length;
    const row = html("button", {
      class: "relation", "aria-expanded": relation === chosen, onclick: () => choose(relation),
      onpointerenter: () => light(relation), onpointerleave: () => light(),
      onkeyup: () => light(relation), onblur: () => light(),
    }, sentence(photo, relation, count), scoreBar(relation.score));
    return html("li", {}, row, relation === chosen && html("div", { class: "why" },
      correctionForm(photo, relation, () => refresh(relation)), whyPanel(photo.whys[relation.at])));
  }

  refresh();
  const [, folder, file] = photo.name.match(/^(.*[\\/])?(.*)$/s);
  return html("article", { class: "card photo" },
    html("div", { class: "stage" }, figure),
    html("div", {},
      html("h2", {}, file),
      html("p", { class: "muted about" }, folder && `${folder} · `, counted(details.scene.objects.length, "object")),
      details.caption && html("p", { class: "told" }, details.caption),
      relations.length ? list : html("p", { class: "muted" }, "No relations."),
      details.alone.length && html("p", { class: "sentence alone" }, details.alone.map((places) => html("span",
        { class: "chip", style: `background: ${details.things[places[0]]?.color}` },
        places.length > 1 && `${places.length} × `, details.scene.objects[places[0]].label)))));
}

function sentence(photo, relation, count) {
  const chip = (index) => html("span", { class: "chip", style: `background: ${photo.details.things[index].color}` },
    photo.details.scene.objects[index].label);
  const correction = photo.corrections.get(pairOf(relation));
  return html("span", { class: "sentence" },
    count > 1 && html("b", {}, `${count} ×`),
    chip(relation.subject),
    html(correction ? "del" : "span", { class: "predicate" }, relation.predicate),
    correction && html("ins", {}, correction.predicate ?? "not related"),
    chip(relation.object));
}

function scoreBar(score) {
  return html("span", { class: "score" }, bar(score), score.toFixed(2));
}

// A whole word that the report has is matched exactly, so that `on` does not find `in front of`.
function matcher(part) {
  const term = byId(PARTS[part]).value.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();
  if (term === "" || term === "*") return undefined;
  return words[part].has(term) ? (row) => row.words[part] === term : (row) => row.words[part].includes(term);
}

function search() {
  const floor = byId("floor").valueAsNumber;
  const tests = PARTS.map((_, part) => matcher(part)).filter(Boolean);
  const passes = (row) => row.score >= floor && tests.every((test) => test(row));
  for (const photo of photos) photo.passing = [...photo.rows.keys()].filter((at) => passes(photo.rows[at]));
  listed = photos.filter((photo) => photo.passing.length || !(floor || tests.length));
  const best = (photo) => photo.rows[photo.passing[0]].score;
  if (tests.length) listed.sort((a, b) => best(b) - best(a));

  const relations = listed.reduce((sum, photo) => sum + photo.passing.length, 0);
  byId("floor-shown").value = floor.toFixed(2);
  byId("count").textContent = `${counted(relations, "relation")} in ${counted(listed.length, "photo")}`;
  byId("more").textContent = listed.length ? "" : "Nothing matches.";
  const shown = byId("photos").children.length;
  byId("photos").replaceChildren();
  // The slider leaves the reader's place alone, as far as that is cheap.
  showMore(tests.length ? CARDS_AT_ONCE : Math.min(Math.max(shown, CARDS_AT_ONCE), 5 * CARDS_AT_ONCE));
}

function showMore(count) {
  const shown = byId("photos").children.length;
  byId("photos").append(...listed.slice(shown, shown + count).map(makeCard));
  // Observing afresh reports the end again if it is still in view.
  nearEnd.disconnect();
  if (shown + count < listed.length) nearEnd.observe(byId("more"));
}

const nearEnd = new IntersectionObserver(
  (entries) => entries.at(-1).isIntersecting && showMore(CARDS_AT_ONCE), { rootMargin: "1200px" });

PARTS.forEach((part, at) => byId(`${part}-words`).append(...[...words[at]].sort().map((word) => new Option(word))));
byId("filters").addEventListener("input", search);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
search();
