// A photo's objects: choosing one, relabeling, moving, resizing, deleting and drawing.

const FAINT_OBJECT = 0.15, KEY_STEP = 0.01, GRIP_PIXELS = 16, LEAST_DRAG_PIXELS = 6, MOST_LABELS = 10;
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CORNERS = [[0, 1], [2, 1], [0, 3], [2, 3]]; // where each one's x and y are in a box

const ordered = ([x0, y0, x1, y1]) => [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
const holds = ([x0, y0, x1, y1], [x, y]) => x >= x0 && x <= x1 && y >= y0 && y <= y1;

// Those worth offering: the surest first, and with `all` the faint ones too.
function objectPlaces({ objects, lines, alone }, all = false) {
  const told = new Set([...endsOf(lines), ...alone.flat()]), score = (place) => objects[place].score ?? 1;
  return [...objects.keys()].filter((place) => score(place) > 0 && (all || told.has(place) || score(place) >= FAINT_OBJECT))
    .sort((a, b) => score(b) - score(a));
}

function numberAmongNamesakes(record, place) {
  const namesakes = objectPlaces(record, true).filter((other) => record.objects[other].label === record.objects[place].label);
  return namesakes.length > 1 ? String(namesakes.indexOf(place) + 1) : "";
}

// `teach` takes a lesson. A new object's place is the one past the last.
function objectEditor(figure, photoId, teach, closed) {
  const list = html("ol", { class: "relations" }), foot = html("div", { class: "buttons" });
  const element = html("div", { hidden: "" },
    muted("Click an object to relabel, move or delete it. Drag on the photo to draw one that is missing."), list, foot);
  let record, draft, drag, showsFaint = false;

  const isNew = () => draft.place === record.objects.length;

  const hasMoved = () => isNew() || draft.box.some((value, at) => value !== record.objects[draft.place].box[at]);
  // A small box must leave room between its corners to be moved by.
  const gripReach = () => Math.min(GRIP_PIXELS, distance(draft.box.slice(0, 2), draft.box.slice(2)) * figure.scale() / 3);
  const draftBox = () => ordered(draft.box).map((value) => Math.round(value * 10) / 10);

  // A box that was moved is saved when another is chosen. Only Cancel and Escape drop the move.
  async function turnTo(place, box) {
    if (draft && !isNew() && hasMoved()) await teach({ kind: "set", subject: draft.place, box: draftBox() });
    choose(place, box);
  }

  function draw(pointed) {
    if (element.hidden) return;
    if (!draft) {
      const places = pointed === undefined ? objectPlaces(record, showsFaint) : [pointed];
      return figure.draw({ objects: record.objects, places, lit: pointed !== undefined, labels: MOST_LABELS });
    }
    const objects = Object.assign([...record.objects], { [draft.place]: { label: draft.label, box: ordered(draft.box), color: record.objects[draft.place]?.color ?? COLORS[0] } });
    const grips = (scale) => CORNERS.map(([x, y]) => svg("circle", { class: "grip", cx: draft.box[x] * scale, cy: draft.box[y] * scale, r: gripReach() / 2.5 }));
    figure.draw({ objects, places: [draft.place], lit: true, extra: grips });
  }

  function choose(place, box = record.objects[place]?.box) {
    const former = draft?.place;
    draft = box && { place, box: [...box], label: record.objects[place]?.label ?? "" };
    show(record);
    const target = draft && isNew() ? "input" : `[data-place="${place ?? former}"]`;
    (list.querySelector(target) ?? foot.firstChild).focus({ preventScroll: true });
    if (!draft) closed();
  }

  async function finish(lesson) {
    await teach(lesson);
    choose(undefined);
  }

  function form() {
    const { place } = draft;
    return html("div", { class: "why" },
      wordForm({
        kind: "label", known: vocabulary.labels, prompt: "What it is", value: draft.label, action: "Save",
        submit: (label) => finish({ kind: "set", subject: isNew() ? undefined : place, label, box: hasMoved() ? draftBox() : undefined }),
      }),
      html("div", { class: "buttons" },
        !isNew() && button("Delete", () => finish({ kind: "delete", subject: place })),
        button("Cancel", () => choose(undefined)),
        !isNew() && link("Photos with one like it", { like: photoId, objects: String(place) }, { class: "button" })),
      muted("Drag the box or its corners, and then Save. On its row, arrow keys move it, and with Shift resize it."));
  }

  function nudge(event) {
    if (!Object.hasOwn(ARROW_KEYS, event.key)) return;
    event.preventDefault();
    const step = ARROW_KEYS[event.key].map((sign, axis) => sign * KEY_STEP * record.size[axis]);
    const resized = (value, at) => (at < 2 ? value : clamp(value + step[at % 2], draft.box[at - 2] + 1, record.size[at % 2]));
    draft.box = event.shiftKey ? ordered(draft.box).map(resized) : moved(ordered(draft.box), step);
    draw();
  }

  function moved(box, step) {
    const [dx, dy] = step.map((value, axis) => clamp(value, Math.min(-box[axis], 0), Math.max(record.size[axis] - box[axis + 2], 0)));
    return [box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy];
  }

  function item(place) {
    const isOpen = draft?.place === place, thing = record.objects[place];
    return html("li", {}, html("button", {
      class: "relation", "data-place": place, "aria-expanded": String(isOpen), onkeydown: isOpen && nudge,
      onclick: () => turnTo(isOpen ? undefined : place), onpointerenter: thing && (() => draw(place)), onpointerleave: () => draw(),
      onfocus: (event) => thing && event.target.matches(":focus-visible") && draw(place), onblur: () => draw(),
    }, html("span", { class: "sentence" }, thing ? [chip(record.objects, place), numberAmongNamesakes(record, place)] : "A new box"), thing && scoreBar(thing.score)), isOpen && form());
  }

  function show(newRecord) {
    record = newRecord;
    const places = objectPlaces(record, showsFaint), faint = objectPlaces(record, true).length - places.length;
    refill(list, draft && isNew() && item(draft.place), places.map(item));
    refill(foot,
      button("Add a box", () => turnTo(record.objects.length, [0.35, 0.35, 0.65, 0.65].map((share, at) => share * record.size[at % 2]))),
      faint > 0 && button(`Show ${counted(faint, "faint object")}`, () => { showsFaint = true; choose(undefined); }));
    draw();
  }

  function pointOf(event) {
    const { left, top } = figure.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top].map((value, axis) => clamp(value / figure.scale(), 0, record.size[axis]));
  }

  // The smallest, so that each of several nested boxes can be reached.
  function objectAt(point) {
    const boxOf = (place) => record.objects[place].box;
    return objectPlaces(record, showsFaint).filter((place) => holds(boxOf(place), point)).sort((a, b) => area(boxOf(a)) - area(boxOf(b)))[0];
  }

  figure.element.addEventListener("pointerdown", (event) => {
    if (element.hidden || event.button) return;
    event.preventDefault();
    figure.element.setPointerCapture(event.pointerId);
    const start = pointOf(event), box = draft?.box;
    const corner = box && CORNERS.find(([x, y]) => distance([box[x], box[y]], start) * figure.scale() <= gripReach());
    drag = { start, corner, box: box && (corner || holds(ordered(box), start)) ? [...box] : undefined };
  });
  figure.element.addEventListener("pointermove", (event) => {
    if (!drag) return draft || draw(objectAt(pointOf(event)));
    const point = pointOf(event), { start, corner, box } = drag;
    drag.isDragged ||= distance(point, start) * figure.scale() >= LEAST_DRAG_PIXELS;
    if (!drag.isDragged) return;
    if (corner) corner.forEach((at, axis) => (draft.box[at] = point[axis]));
    else if (box) draft.box = moved(ordered(box), [point[0] - start[0], point[1] - start[1]]);
    else if (!draft || isNew() || !hasMoved()) draft = { place: record.objects.length, label: "", box: [...start, ...point] };
    draw();
  });
  figure.element.addEventListener("lostpointercapture", () => {
    const { start, box, isDragged } = drag;
    drag = undefined;
    if (isDragged) return box || choose(draft.place, ordered(draft.box));
    turnTo(objectAt(start));
  });
  figure.element.addEventListener("pointerleave", () => draw());
  element.addEventListener("keydown", (event) => event.key === "Escape" && draft && choose(undefined));

  return { element, show, isOpen: () => Boolean(draft) };
}
