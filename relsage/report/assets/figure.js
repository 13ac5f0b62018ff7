// A photo with boxes, masks and arrows over it.

const COLORS = [
  "#ffd23f", "#4cc9f0", "#ff8fab", "#80ed99", "#ff9f45", "#c3a6ff",
  "#2ee6c5", "#ff7b6b", "#c9e84f", "#8fb3ff", "#f58cf0", "#dcc09a",
];
const LONGEST_LABEL = 28;
let masksMade = 0;

const rectangle = ([x0, y0, x1, y1]) => ({ x: x0, y: y0, width: Math.max(x1 - x0, 0), height: Math.max(y1 - y0, 0) });
const shortened = (text) => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text);
const endsOf = (lines) => lines.flatMap((line) => [line.subject, line.object]);

// Colors go in the order in which objects are told, so that those on show seldom share one.
function paint({ objects, lines, alone }) {
  [...new Set([...endsOf(lines), ...alone.flat(), ...objects.keys()])].forEach((place, at) => {
    objects[place].color ??= COLORS[at % COLORS.length];
  });
}

function labelShape(text, spot, fill, attributes) {
  const [x, y] = middle(spot);
  return svg("g", attributes, svg("rect", { ...rectangle(spot), rx: 5, fill }), svg("text", { x, y }, text));
}

// A sheet of color over the whole photo, which shows where the shapes are white.
function masked(attributes, ...shapes) {
  const id = `mask-${masksMade++}`;
  return [svg("mask", { id }, shapes), svg("rect", { width: "100%", height: "100%", mask: `url(#${id})`, ...attributes })];
}

function objectShape(thing, place, box) {
  const stencil = thing.mask && svg("image", { href: thing.mask, width: "100%", height: "100%", preserveAspectRatio: "none" });
  return svg("g", { class: "object", "data-object": place },
    stencil && masked({ fill: thing.color, opacity: 0.35 }, stencil),
    svg("rect", { ...rectangle(box), rx: 3, class: "edge" }),
    svg("rect", { ...rectangle(box), rx: 3, class: "box", stroke: thing.color }));
}

function shadeAround(boxes) {
  return masked({ class: "shade" }, svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    boxes.map((box) => svg("rect", { ...rectangle(box), rx: 3 })));
}

// `draw` takes the `objects`, the `lines` and other `places` to show, whether they are `lit`, how
// many get `labels`, and `extra` shapes for the scale. With `side`, the picture is asked for at that size.
function makeFigure(record, { side, onLine } = {}) {
  const { size, picture, name } = record;
  const layer = svg("svg", { "aria-hidden": "true" }), overlay = svg("g");
  const image = picture && html("img", {
    src: side ? `${picture}?side=${side}` : picture, alt: name, draggable: "false",
    onerror: () => image.replaceWith(html("span", { class: "missing" }, "The photo is not there")),
  });
  const element = html("div", { class: "figure", style: `--aspect: ${size[0] / size[1]}` }, image, layer);
  const scale = () => element.clientWidth / size[0];
  let shown;

  function draw(wanted = shown) {
    shown = wanted;
    if (!shown || !element.clientWidth) return;
    const { objects, lines = [], places = [], lit = false, labels = Infinity, extra } = shown;
    const all = [...new Set([...endsOf(lines), ...places])], factor = scale();
    const boxOf = (place) => objects[place].box.map((value) => value * factor);
    const placer = labelPlacer([element.clientWidth, element.clientHeight], all.map(boxOf));
    const arrows = lines.map((line) => arrowEnds(boxOf(line.subject), boxOf(line.object)));
    layer.classList.toggle("lit", lit);
    refill(layer,
      lit && shadeAround(all.map(boxOf)),
      all.map((place) => objectShape(objects[place], place, boxOf(place))),
      arrows.map((ends) => svg("polygon", { class: "arrow", points: arrowOutline(ends).join(" ") })),
      all.slice(0, labels).filter((place) => objects[place].label).map((place) => {
        const text = shortened(objects[place].label);
        return labelShape(text, placer.byBox(text, boxOf(place)), objects[place].color, { class: "name" });
      }),
      lines.map((line, at) => {
        const text = shortened(line.predicate), onclick = onLine && (() => onLine(line));
        return labelShape(text, placer.onArrow(text, arrows[at]), "#12161d", { class: "caption", onclick });
      }),
      refill(overlay, extra?.(factor)));
  }

  paint(record);
  new ResizeObserver(() => draw()).observe(element);
  return { element, draw, scale };
}
