// The report's list of photos: searching it, and building each card only when it comes into view.

const CARDS_AT_ONCE = 6;

const page = JSON.parse(byId("page").textContent);
const photos = [...document.querySelectorAll("script.summary")].map((node) => ({
  ...JSON.parse(node.textContent), source: node.nextElementSibling,
}));
let listed = [];

const detailsOf = (photo) => (photo.details ??= JSON.parse(photo.source.textContent));

async function unpackWhys(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function taughtPredicates() {
  return [...new Set(photos.flatMap(correctionsOf).map((one) => one.predicate).filter(Boolean))];
}

function recordToShow(photo) {
  const { record } = detailsOf(photo), all = correctionsOf(photo), floor = byId("floor").valueAsNumber;
  const lines = record.lines.map((line, at) => ({ ...asCorrected(photo, line, at), at, matches: photo.match.lines.includes(at) }));
  const kept = lines.filter((line) => (line.score ?? 1) >= floor);
  return {
    ...record,
    caption: all.length ? "" : record.caption,
    lines: [...kept.filter((line) => line.matches), ...kept.filter((line) => !line.matches)],
  };
}

function makeCard(photo) {
  function change(corrections) {
    setCorrections(photo, corrections);
    card.show(recordToShow(photo));
    showPending();
  }

  const add = (correction) => change([...correctionsOf(photo), correction]);
  const card = photoCard(recordToShow(photo), {
    why: async (line) => (photo.whys ??= await unpackWhys(detailsOf(photo).whys))[line.at],
    examplePhoto: (name, url) => {
      const src = detailsOf(photos[url.split(":")[1]]).record.picture;
      return src && html("img", { src, alt: name, title: name });
    },
    predicates: () => [...new Set([...page.predicates, ...taughtPredicates()])],
    relate: ({ subject, object, predicate: was }, predicate) => add({ subject, object, was, predicate }),
    unrelate: ({ subject, object }) => add({ subject, object }),
    remove: (removed) => add({ removed }),
    undo: (line) => change(correctionsOf(photo).filter((one) => one !== correctionFor(photo, line))),
  });
  const [, folder, file] = photo.name.match(/^(.*[\\/])?(.*)$/s);
  card.panel.prepend(html("h2", {}, file), folder ? html("p", { class: "muted about" }, folder) : "");
  return card.element;
}

function linesToSearch(photo, floor) {
  return photo.rows
    .map(([subject, predicate, object, score], at) => asCorrected(photo, { subject, predicate, object, score, at }, at))
    .map((line) => ({ ...line, score: line.score ?? 1 }))
    .filter((line) => !line.rejected && line.score >= floor);
}

function search() {
  const floor = byId("floor").valueAsNumber, terms = { ...page.terms };
  for (const verb of taughtPredicates()) {
    terms[verb] = { reversed: [], verb, ...terms[verb], predicates: [verb, ...(terms[verb]?.predicates ?? [])] };
  }
  const query = readQuery(byId("query").value, terms, photos.map((photo) => photo.name));
  for (const photo of photos) {
    const lines = linesToSearch(photo, floor);
    if (query.match) photo.match = query.match(photo.name, photo.things, lines);
    else photo.match = lines.length || !floor ? { score: 1, lines: [] } : undefined;
  }
  listed = photos.filter((photo) => photo.match).sort((a, b) => b.match.score - a.match.score);
  byId("floor-shown").value = floor.toFixed(2);
  byId("reading").textContent = query.reading;
  byId("count").textContent = counted(listed.length, "photo");
  byId("more").textContent = listed.length ? "" : "Nothing found.";
  byId("photos").replaceChildren();
  showMore();
  scrollTo(0, Math.min(scrollY, document.querySelector(".masthead").offsetHeight));
}

function showMore() {
  const shown = byId("photos").children.length;
  byId("photos").append(...listed.slice(shown, shown + CARDS_AT_ONCE).map(makeCard));
  // Observing afresh reports the end again if it is still in view.
  nearEnd.disconnect();
  if (shown + CARDS_AT_ONCE < listed.length) nearEnd.observe(byId("more"));
}

function showPending(file) {
  const count = photos.flatMap(correctionsOf).length;
  byId("pending").hidden = count === 0;
  byId("save").textContent = `Download ${counted(count, "correction")}`;
  refill(byId("command"), file
    ? ["Now run ", html("code", {}, `relsage teach ${file} ${page.teach_options}`)]
    : "They are kept in this browser. Download them to teach the model.");
}

const nearEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && showMore(), { rootMargin: "1200px" });

byId("filters").addEventListener("input", search);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("save").addEventListener("click", () => showPending(downloadCorrections(photos)));
addEventListener("storage", () => { // another tab has corrected something
  for (const photo of photos) delete photo.corrections;
  showPending();
});
search();
showPending();
