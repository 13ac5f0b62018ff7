// One photo with its lines. Pointing at a line lights its objects; opening it shows why, and how
// to correct it. The report and the app differ only in the `actions` that they give it:
//   why(line), examplePhoto(name, url), predicates(), relate(line, predicate), unrelate(line),
//   remove(place); and perhaps closed() and, for a line that is shown as corrected, undo(line).

const MOST_ARROWS = 7;

const keyOf = (line) => JSON.stringify([line.subject, line.was ?? line.predicate, line.object]);
const chip = (objects, place, ...before) => html("span", { class: "chip", style: `background: ${objects[place].color}` }, before, objects[place].label);
const scoreBar = (score) => html("span", { class: "score" }, score == null ? "certain" : [bar(score), score.toFixed(2)]);

// A line that `was` another predicate, or is `rejected`, shows what it used to say.
function sentence(objects, line, count = 1) {
  const former = line.rejected ? line.predicate : line.was !== line.predicate && line.was;
  return html("span", { class: "sentence" },
    count > 1 && html("b", {}, `${count} ×`),
    chip(objects, line.subject),
    former && html("del", {}, former),
    !line.rejected && html(line.was ? "ins" : "span", { class: "predicate" }, line.predicate),
    chip(objects, line.object),
    line.rejected && html("ins", {}, line.rejected));
}

function photoCard(firstRecord, actions) {
  const figure = makeFigure(firstRecord, { onLine: toggle });
  const stage = html("div", { class: "stage" }, figure.element);
  const caption = html("p", { class: "told" }), alone = html("p", { class: "sentence alone" });
  const list = html("ol", { class: "relations" }), lines = html("div", {}, caption, list, alone);
  const panel = html("div", { class: "panel" }, lines);
  const rows = new Map();
  let record, openKey, reasons;

  const openLine = () => record.lines.find((line) => keyOf(line) === openKey);
  const focusedLine = () => record.lines.find((line) => rows.get(keyOf(line)) === document.activeElement);
  const repeatsOf = (line) => record.lines.filter((other) => other.group === line.group);

  function light(line = openLine()) {
    if (lines.hidden) return;
    const { objects } = record, standing = record.lines.filter((each) => !each.rejected);
    if (line) return figure.draw({ objects, lines: line.rejected ? [] : [line], places: endsOf([line]), lit: true });
    const matching = standing.filter((each) => each.matches);
    const firsts = standing.filter((each) => repeatsOf(each)[0] === each);
    const most = figure.element.clientWidth < 500 ? MOST_ARROWS / 2 : MOST_ARROWS;
    const drawn = (matching.length ? matching : firsts).slice(0, most);
    figure.draw({ objects, lines: drawn, places: matching.length ? [] : record.alone.flat().slice(0, most) });
  }

  // The line stays where it is on the screen, whatever opens or closes above it.
  async function toggle(line) {
    const key = keyOf(line), isOpening = key !== openKey;
    const why = isOpening && await actions.why(line);
    const top = rows.get(key)?.getBoundingClientRect().top;
    [openKey, reasons] = isOpening ? [key, why && whyPanel(why, actions.examplePhoto)] : [];
    show(record);
    const row = rows.get(key) ?? rows.get(keyOf(repeatsOf(line)[0]));
    if (top !== undefined) scrollBy(0, row.getBoundingClientRect().top - top);
    row.focus({ preventScroll: true });
    keepInSight(row);
    if (!isOpening) actions.closed?.();
  }

  function keepInSight(element) {
    reveal(figure.element);
    const isStacked = stage.getBoundingClientRect().right > panel.getBoundingClientRect().left;
    reveal(element, isStacked ? stage.getBoundingClientRect().bottom : 0);
  }

  function corrections(line) {
    if (line.was || line.rejected) return html("div", { class: "buttons" }, button("Undo", () => actions.undo(line)));
    const areNamesakes = record.objects[line.subject].label === record.objects[line.object].label;
    return html("div", { class: "correct" },
      wordForm({
        kind: "predicate", known: actions.predicates(), prompt: "What it should say", action: "Change",
        submit: (word) => actions.relate(line, word),
      }),
      html("div", { class: "buttons" },
        line.score != null && button("It is right", () => actions.relate(line, line.predicate)),
        button("Not related", () => actions.unrelate(line)),
        endsOf([line]).map((place, at) => button(
          [areNamesakes ? `The ${at ? "second" : "first"} is no ` : "That is no ", chip(record.objects, place)], () => actions.remove(place)))));
  }

  function item(line) {
    const repeats = repeatsOf(line), isOpen = line === openLine();
    const row = html("button", {
      class: line.matches ? "relation matches" : "relation", "aria-expanded": String(isOpen), onclick: () => toggle(line),
      onpointerenter: () => light(line), onpointerleave: () => light(), onblur: () => light(),
      onfocus: () => row.matches(":focus-visible") && light(line),
    }, sentence(record.objects, line, repeats.includes(openLine()) ? 1 : repeats.length), !line.rejected && scoreBar(line.score));
    rows.set(keyOf(line), row);
    return html("li", {}, row, isOpen && html("div", { class: "why" }, reasons, corrections(line)));
  }

  // A line's repeats are counted, and are listed only while one of them is open.
  function show(newRecord, former = record && (openLine() ?? focusedLine())) {
    const hadFocus = list.contains(document.activeElement);
    record = newRecord;
    paint(record);
    rows.clear();
    caption.textContent = record.caption;
    const listed = record.lines.filter((line) => repeatsOf(line)[0] === line || repeatsOf(line).includes(openLine()));
    refill(list, listed.map(item));
    refill(alone, record.alone.map((places) => chip(record.objects, places[0], places.length > 1 && `${places.length} × `)),
      !listed.length && !record.alone.length && html("span", { class: "muted" }, "Nothing was seen here."));
    const heir = openLine() ?? listed.find((line) => line.subject === former?.subject && line.object === former?.object);
    if (hadFocus) (heir ? rows.get(keyOf(heir)) : list.querySelector("button"))?.focus({ preventScroll: true });
    light();
  }

  function close() {
    const pair = openLine();
    openKey = undefined;
    show(record, pair);
  }

  const element = html("article", {
    class: "card photo",
    onkeydown: (event) => event.key === "Escape" && openLine() && toggle(openLine()),
    onkeyup: (event) => event.key === "Tab" && panel.contains(event.target) && keepInSight(event.target),
  }, stage, panel);
  show(firstRecord);
  new ResizeObserver(() => light()).observe(stage);
  return { element, panel, lines, figure, show, close, light, isOpen: () => Boolean(openLine()) };
}
