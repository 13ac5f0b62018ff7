// One photo of the library: its lines, its objects, and the lessons given on it.

// A subject, a predicate and an object. The photo shows which objects are chosen.
function linkForm(record, figure, teach) {
  const places = objectPlaces(record), { objects } = record;
  const nameOf = (place) => `${objects[place].label} ${numberAmongNamesakes(record, place)}`.trim();
  const choice = (label, at) => html("select", { "aria-label": label }, places.map((place, n) => new Option(nameOf(place), place, n === at, n === at)));
  const [first, second] = [choice("Subject", 0), choice("Object", 1)];
  const pair = () => ({ subject: Number(first.value), object: Number(second.value) });
  const light = () => figure.draw({ objects, places: endsOf([pair()]), lit: true });
  if (places.length < 2) return muted("This needs two objects. Draw the missing ones under Objects.");
  const form = wordForm({
    kind: "predicate", known: vocabulary.predicates, prompt: "How they relate", action: "Add", before: first, after: second,
    submit: (predicate) => teach({ kind: "relate", predicate, ...pair() }),
  });
  return filled(form, { onchange: light, onfocusin: light }, []);
}

function tabs(panels, changed) {
  const buttons = Object.keys(panels).map((name) => button(name, () => choose(name)));

  function choose(chosen) {
    Object.entries(panels).forEach(([name, panel], at) => {
      panel.hidden = name !== chosen;
      buttons[at].ariaPressed = String(name === chosen);
    });
    changed(chosen);
  }

  return { element: html("div", { class: "tabs" }, buttons), choose };
}

views.photo = async (parameters) => {
  const path = `photos/${encodeURIComponent(parameters.photo)}`, fetchPhoto = () => api(path + address({ q: parameters.q }));
  let { id, photo: record, lessons } = await fetchPhoto();

  async function teach(lesson) {
    const saved = await save(`${path}/lessons`, "POST", lesson);
    card.close();
    linking.open = false;
    show(saved.photo);
    announce(saved, reload);
  }

  const card = photoCard(record, {
    why: ({ subject, predicate, object }) => api(`${path}/why?${new URLSearchParams({ subject, predicate, object })}`),
    examplePhoto: (name, url) => link(html("img", { src: `${url}?side=240`, alt: name, title: name }), { photo: url.split("/")[2] }),
    predicates: () => vocabulary.predicates,
    relate: ({ subject, object, predicate: former }, predicate) =>
      teach({ kind: "relate", subject, object, predicate, instead_of: former === predicate ? undefined : former }),
    unrelate: ({ subject, object }) => teach({ kind: "unrelate", subject, object }),
    remove: (subject) => teach({ kind: "delete", subject }),
    closed: refresh,
  });
  const editor = objectEditor(card.figure, id, teach, refresh), own = html("section", { class: "own-lessons" }), linkPanel = html("div");
  const linking = html("details", { class: "linking", ontoggle: () => {
    refill(linkPanel, linking.open && linkForm(record, card.figure, teach));
    card.light();
  } }, html("summary", {}, "Link two objects"), linkPanel);
  const switcher = tabs({ Relations: card.lines, Objects: editor.element }, (name) => {
    history.replaceState(history.state, "", address({ ...parameters, tab: name === "Objects" && "objects" }));
    card.figure.element.classList.toggle("editing", name === "Objects");
    card.light();
    editor.show(record);
  });

  function showLessons() {
    refill(own, lessons.length > 0 && [html("h2", {}, "Lessons on this photo"), lessonList(lessons, reload, { withPhotos: false })]);
  }

  function show(fresh) {
    if (JSON.stringify(fresh.lessons) !== JSON.stringify(lessons)) {
      lessons = fresh.lessons;
      showLessons();
    }
    if (JSON.stringify(fresh.photo) === JSON.stringify(record)) return;
    record = fresh.photo;
    card.show(record);
    editor.show(record);
  }

  async function reload() {
    show(await fetchPhoto());
  }

  // While something is open, the lines stay as they are, so that no typing or dragging is lost.
  async function refresh() {
    const fresh = await fetchPhoto(), isInUse = card.isOpen() || editor.isOpen() || linking.open;
    show(isInUse || unsaved.size ? { ...fresh, photo: record } : fresh);
  }

  card.lines.append(linking);
  card.panel.prepend(switcher.element);
  card.panel.append(editor.element, own);
  switcher.choose(parameters.tab === "objects" ? "Objects" : "Relations");
  showLessons();
  const back = history.state?.cameFrom === undefined ? link("← Photos", { q: parameters.q }, { class: "button" }) : button("← Back", () => history.back());
  const top = heading(fileOf(record.name) || `Scene ${id}`, html("span", { class: "buttons" }, back, link("Photos like this", { like: id }, { class: "button" })));
  return { title: fileOf(record.name), refresh, element: html("div", {}, top, card.element) };
};
