// A photo with boxes, masks and arrows. Every place was worked out when the page was written.

function rectangle([x0, y0, x1, y1]) {
  return { x: x0, y: y0, width: x1 - x0, height: y1 - y0 };
}

function labelShape(text, place, fill, color, radius) {
  const [x0, y0, x1, y1] = place;
  return svg("g", {},
    svg("rect", { ...rectangle(place), rx: radius, fill }),
    svg("text", { x: (x0 + x1) / 2, y: (y0 + y1) / 2, fill: color, "font-size": FONT_SIZE }, text));
}

function objectShape(thing, index) {
  return svg("g", { class: "object", "data-object": index },
    thing.mask && svg("image", { href: thing.mask.image, ...rectangle(thing.mask.box), preserveAspectRatio: "none" }),
    svg("rect", { ...rectangle(thing.box), rx: 3, class: "edge" }),
    svg("rect", { ...rectangle(thing.box), rx: 3, class: "box", stroke: thing.color }));
}

// Darkens all but the boxes: the photo is drawn again, clipped to each.
function spotlight(details, boxes) {
  const [width, height] = details.frame;
  return [
    svg("rect", { class: "shade", width: "100%", height: "100%" }),
    ...boxes.map((box) => {
      const { x, y, width: w, height: h } = rectangle(box);
      return svg("svg", { ...rectangle(box), viewBox: `${x} ${y} ${w} ${h}` },
        details.photo && svg("image", { href: details.photo, width, height, preserveAspectRatio: "none" }));
    }),
  ];
}

function makeFigure(details, name, listeners) {
  const [width, height] = details.frame;
  const layer = svg("g");
  const figure = svg("svg", { class: "figure", viewBox: `0 0 ${details.canvas.join(" ")}`, role: "img", "aria-label": name },
    details.photo && svg("image", { href: details.photo, width, height, preserveAspectRatio: "none" }), layer);
  figure.style.setProperty("--aspect", details.canvas[0] / details.canvas[1]);

  // The arrows of `relations`, or with `lit` that one alone, its objects lit up.
  function draw(relations, lit) {
    const drawn = lit ? [lit] : relations;
    const places = new Map(details.lone);
    for (const relation of drawn) {
      places.set(relation.subject, relation.places[0]).set(relation.object, relation.places[1]);
    }
    const things = [...places].map(([index, place]) => ({ index, place, ...details.things[index] }));
    const arrows = drawn.filter((relation) => relation.arrow);
    layer.classList.toggle("lit", Boolean(lit));
    layer.replaceChildren(
      ...(lit ? spotlight(details, things.map((thing) => thing.box)) : []),
      ...things.map((thing) => objectShape(thing, thing.index)),
      ...arrows.map((relation) => svg("polygon", { class: "arrow", points: relation.arrow.outline.join(" ") })),
      ...arrows.map((relation) => filled(
        labelShape(relation.arrow.text, relation.arrow.label, "#12161d", "#fff", FONT_SIZE * 0.7),
        { class: "caption", onclick: () => listeners.choose(relation) }, [])),
      ...things.filter((thing) => thing.place).map((thing) => labelShape(thing.text, thing.place, thing.color, "#12161d", 4)));
  }
  return { figure, draw };
}
