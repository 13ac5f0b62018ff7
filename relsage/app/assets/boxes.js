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

// `teach` takes a lesson. A new object's place is the one past the last.
function objectEditor(figure, photoId, teach) {
  const list = html("ol", { class: "relations" }), foot = html("div", { class: "buttons" });
  const element = html("div", { hidden: "" },
    muted("Click an object to relabel, move or delete it. Drag on the photo to draw one that is missing."), list, foot);
  let record, draft, drag, showsFaint = false;

  const isNew = () => draft.place === record.objects.length;

  function draw(pointed) {
    if (element.hidden) return;
    if (!draft) {
      const places = pointed === undefined ? objectPlaces(record, showsFaint) : [pointed];
      return figure.draw({ objects: record.objects, places, lit: pointed !== undefined, labels: MOST_LABELS });
    }
    const objects = Object.assign([...record.objects], { [draft.place]: { label: draft.label, box: ordered(draft.box), color: record.objects[draft.place]?.color ?? COLORS[0] } });
    const grips = (scale) => CORNERS.map(([x, y]) => svg("circle", { class: "grip", cx: draft.box[x] * scale, cy: draft.box[y] * scale, r: 6 }));
    figure.draw({ objects, places: [draft.place], lit: true, extra: grips });
  }

  function choose(place, box = record.objects[place]?.box) {
    const former = draft?.place;
    draft = box && { place, box: [...box], label: record.objects[place]?.label ?? "" };
    show(record);
    const target = draft && isNew() ? "input" : `[data-place="${place ?? former}"]`;
    (list.querySelector(target) ?? foot.firstChild).focus({ preventScroll: true });
  }

  async function save(lesson) {
    await teach(lesson);
    choose(undefined);
  }

  function form() {
    const { place } = draft;
    const box = () => ordered(draft.box).map((value) => Math.round(value * 10) / 10);
    const hasMoved = () => isNew() || draft.box.some((value, at) => value !== record.objects[place].box[at]);
    return html("div", { class: "why" },
      wordForm({
        kind: "label", known: vocabulary.labels, prompt: "What it is", value: draft.label, action: "Save",
        submit: (label) => save({ kind: "set", subject: isNew() ? undefined : place, label, box: hasMoved() ? box() : undefined }),
      }),
      html("div", { class: "buttons" },
        !isNew() && button("Delete", () => save({ kind: "delete", subject: place })),
        button("Cancel", () => choose(undefined)),
        !isNew() && link("Photos with one like it", { like: photoId, objects: String(place) }, { class: "button" })),
      muted("Drag the box or its corners. Or, on its row, arrow keys move it, and with Shift resize it."));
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
      onclick: () => choose(isOpen ? undefined : place), onpointerenter: thing && (() => draw(place)), onpointerleave: () => draw(),
      onfocus: (event) => thing && event.target.matches(":focus-visible") && draw(place), onblur: () => draw(),
    }, html("span", { class: "sentence" }, thing ? chip(record.objects, place) : "A new box"), thing && scoreBar(thing.score)), isOpen && form());
  }

  function show(newRecord) {
    record = newRecord;
    const places = objectPlaces(record, showsFaint), faint = objectPlaces(record, true).length - places.length;
    refill(list, draft && isNew() && item(draft.place), places.map(item));
    refill(foot,
      button("Add a box", () => choose(record.objects.length, [0.35, 0.35, 0.65, 0.65].map((share, at) => share * record.size[at % 2]))),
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
    const corner = box && CORNERS.find(([x, y]) => distance([box[x], box[y]], start) * figure.scale() <= GRIP_PIXELS);
    drag = { start, corner, box: box && (corner || holds(ordered(box), start)) ? [...box] : undefined };
  });
  figure.element.addEventListener("pointermove", (event) => {
    if (!drag) return draft || draw(objectAt(pointOf(event)));
    const point = pointOf(event), { start, corner, box } = drag;
    drag.hasMoved ||= distance(point, start) * figure.scale() >= LEAST_DRAG_PIXELS;
    if (!drag.hasMoved) return;
    if (corner) corner.forEach((at, axis) => (draft.box[at] = point[axis]));
    else if (box) draft.box = moved(ordered(box), [point[0] - start[0], point[1] - start[1]]);
    else draft = { place: record.objects.length, label: "", box: [...start, ...point] };
    draw();
  });
  figure.element.addEventListener("lostpointercapture", () => {
    const { start, box, hasMoved } = drag;
    drag = undefined;
    if (hasMoved) return box || choose(draft.place, ordered(draft.box));
    choose(objectAt(start));
  });
  figure.element.addEventListener("pointerleave", () => draw());
  element.addEventListener("keydown", (event) => event.key === "Escape" && draft && choose(undefined));

  return { element, show };
}
