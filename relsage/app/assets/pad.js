// The sketch pad: drawing with a pointer or with keys, the answer and its parts, and teaching.

const PAD_SIDE = 400, PEN_STEP = 10, MOST_PARTS = 5;

const strokeShape = (points, attributes = {}) => svg("polyline", { points: [points[0], ...points].join(" "), ...attributes });

const marker = (points, color) => strokeShape(points, { class: "marker", style: `stroke: ${color}` });

function smallDrawing(strokes, ...behind) {
  const [xs, ys] = [0, 1].map((axis) => strokes.flat().map((point) => point[axis]).sort((a, b) => a - b));
  const side = Math.max(xs.at(-1) - xs[0], ys.at(-1) - ys[0], 1) * 1.2, [x, y] = middle([xs[0], ys[0], xs.at(-1), ys.at(-1)]);
  return svg("svg", { class: "ink", viewBox: `${x - side / 2} ${y - side / 2} ${side} ${side}`, "aria-hidden": "true" }, behind,
    strokes.map((stroke) => strokeShape(stroke)));
}

// `finished` is called with the strokes whenever they have changed and the pen is up.
function drawingPad(finished) {
  const [parts, ink] = [svg("g", { class: "parts" }), svg("g")], pen = svg("circle", { class: "pen", r: 5 });
  const element = svg("svg", {
    class: "ink pad", viewBox: `0 0 ${PAD_SIDE} ${PAD_SIDE}`, tabindex: 0, role: "application",
    "aria-label": "Sketch pad. Arrow keys move the pen, and Space puts it down or lifts it.",
  }, parts, ink, pen);
  let strokes = [], point = [PAD_SIDE / 2, PAD_SIDE / 2], isDown = false;

  function draw() {
    refill(ink, strokes.map((stroke) => strokeShape(stroke)));
    filled(pen, { cx: point[0], cy: point[1] }, []);
  }

  function moveTo(to) {
    point = to.map((value) => Math.round(clamp(value, 0, PAD_SIDE) * 10) / 10);
    if (isDown) strokes.at(-1).push(point);
    draw();
  }

  function setPen(down) {
    if (down === isDown) return;
    isDown = down;
    if (down) strokes.push([point]);
    refill(parts);
    draw();
    if (!down) finished(strokes);
  }

  function pointOf(event) {
    const { left, top, width } = element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top].map((value) => (value * PAD_SIDE) / width);
  }

  function keep(count) {
    [strokes, isDown] = [strokes.slice(0, count), false];
    refill(parts);
    draw();
    finished(strokes);
  }

  filled(element, {
    onpointerdown: (event) => {
      if (event.button || !event.isPrimary) return;
      element.setPointerCapture(event.pointerId);
      moveTo(pointOf(event));
      setPen(true);
    },
    onpointermove: (event) => element.hasPointerCapture(event.pointerId) && moveTo(pointOf(event)),
    onlostpointercapture: () => setPen(false),
    onkeydown: (event) => {
      if (event.key === " ") setPen(!isDown);
      else if (Object.hasOwn(ARROW_KEYS, event.key)) moveTo(ARROW_KEYS[event.key].map((sign, axis) => point[axis] + sign * PEN_STEP));
      else return;
      event.preventDefault();
    },
  }, []);
  draw();
  return {
    element, strokes: () => strokes, undo: () => keep(-1), clear: () => keep(0),
    mark: (marked) => refill(parts, marked.map(({ strokes: own, color }) => own.map((stroke) => marker(stroke, color)))),
  };
}

function learnedMatch({ learned: { strokes, outline }, color }) {
  return strokes.length > 0 && html("span", { class: "learned muted" }, "as in", smallDrawing(strokes, outline.length > 0 && marker(outline, color)));
}

function recognition(found, mark) {
  const [[best]] = found.answers;
  const parts = found.parts.slice(0, MOST_PARTS).map((part, at) => ({ ...part, color: COLORS[at] }));
  const partRow = (part) => html("li", {
    tabindex: 0, onpointerenter: () => mark([part]), onfocus: () => mark([part]), onpointerleave: () => mark(parts), onblur: () => mark(parts),
  }, html("span", { class: "swatch", style: `background: ${part.color}` }), html("span", {}, part.words), learnedMatch(part));
  mark(found.unknown ? [] : parts);
  return [
    html("h2", { class: "answer" }, found.unknown ? "None of these" : best),
    found.unknown && muted(`The nearest is “${best}”. Teach it, if it is a new symbol.`),
    html("div", { class: "claims" }, found.answers.map(([predicate, chance], at) => claimBar({ predicate, chance }, at))),
    !found.unknown && parts.length > 0 && [
      html("h3", {}, found.versus ? `What speaks for “${best}” and against “${found.versus}”` : "What matched"),
      html("ul", { class: "part-list" }, parts.map(partRow)),
    ],
  ];
}

views.sketch = async () => {
  const answer = html("div", { class: "recognition", "aria-live": "polite" }), teaching = html("div"), gallery = html("div");
  const pad = drawingPad(recognize);
  let labels, drawings = 0;

  async function recognize(strokes) {
    const drawing = ++drawings;
    if (!labels.length || !strokes.length) {
      const hint = labels.length ? "Draw something, and the answer appears here." : "Draw a symbol and name it below. Two or three drawings of each are enough.";
      return refill(answer, muted(hint));
    }
    const found = await api("sketch/recognize", "POST", { strokes }).catch((error) => ({ error }));
    if (drawing === drawings) refill(answer, found.error ? muted(found.error.message) : recognition(found, pad.mark));
  }

  async function teach(label) {
    if (!pad.strokes().length) throw new Error("Draw something first.");
    await save("sketch/lessons", "POST", { label, strokes: pad.strokes() });
    await showSymbols(label);
    notify("saved", html("span", {}, html("b", {}, "Saved: "), `a drawing of “${label}”`));
    pad.clear();
    pad.element.focus({ preventScroll: true });
  }

  async function forget({ id }) {
    await save(`sketch/lessons/${id}`, "DELETE");
    await showSymbols();
    await recognize(pad.strokes());
  }

  async function showSymbols(value) {
    const { examples, taught } = await api("sketch/lessons");
    const drawing = (sketch) => html("span", { class: "drawing" }, smallDrawing(sketch.strokes),
      button("×", () => forget(sketch), { "aria-label": `Forget this drawing of ${sketch.label}` }));
    labels = Object.keys(examples);
    refill(teaching, wordForm({ kind: "symbol", known: labels, prompt: "What it is", value, action: "Teach", submit: teach, expectsNew: true }));
    refill(gallery, labels.length > 0 && html("div", { class: "card" }, html("h2", {}, "Symbols"), labels.map((label) => html("div", { class: "symbol" },
      html("p", {}, html("b", {}, label), muted(counted(examples[label], "example"))), taught.filter((one) => one.label === label).map(drawing)))));
  }

  await showSymbols();
  await recognize([]);
  const exported = html("a", { class: "button", href: "api/export/sketch-model", download: "" }, "Export the symbols");
  return {
    title: "Sketch",
    element: html("div", {}, heading("Sketch pad", exported),
      html("div", { class: "card sketching" },
        html("div", {}, pad.element, html("div", { class: "buttons" }, button("Undo a stroke", pad.undo), button("Clear", pad.clear))),
        html("div", {}, answer, html("h3", {}, "Teach this drawing"), teaching)),
      gallery),
  };
};
