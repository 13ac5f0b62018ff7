// The grid of photos: all of them, or those that a search found.

const PAGE_SIZE = 24, THUMBNAIL_SIDE = 480;

const fileOf = (name) => name.split(/[\\/]/).at(-1);

// A thumbnail has room only for the matching boxes. Without a picture, the lines stand in for it.
function tile(hit, { q, like }) {
  const { objects, lines, picture, caption } = hit.photo, figure = makeFigure(hit.photo, { side: THUMBNAIL_SIDE });
  figure.draw({ objects, lines: picture ? [] : lines.slice(0, 2), places: hit.objects.slice(0, 4), labels: picture ? 0 : Infinity });
  return html("li", {}, link([
    html("div", { class: "frame" }, figure.element),
    html("div", { class: "words" },
      html("p", { class: "reason" }, q ? withoutPlaces(hit.reason) : caption || "Nothing was seen here."),
      like && html("p", { class: "muted about" }, counterparts(hit.reason)),
      html("p", { class: "muted file" }, html("span", {}, fileOf(hit.image)), (q || like) && scoreBar(hit.score))),
  ], { photo: hit.id, q }, { class: "tile" }));
}

const withoutPlaces = (reason) => [...new Set(reason.replace(/ #\d+/g, "").split("; "))].join(" · ");

function counterparts(reason) {
  const pairs = withoutPlaces(reason).split(" · ").map((pair) => pair.split(" is "));
  return `Matched: ${pairs.map(([wanted, found]) => (wanted === found ? found : `${found} for ${wanted}`)).join(", ")}`;
}

function pager(parameters, page, pages) {
  const to = (words, number) => number >= 1 && number <= pages && link(words, { ...parameters, page: number }, { class: "button" });
  return pages > 1 && html("div", { class: "buttons pager" },
    to("← Previous", Math.min(page - 1, pages)), html("span", { class: "muted" }, `Page ${page} of ${pages.toLocaleString("en")}`), to("Next →", page + 1));
}

function searchRemarks(found, parameters) {
  const lookFor = (label) => save("labels", "POST", { label });
  return (parameters.q || parameters.like) && html("div", { class: "reading" },
    html("p", {}, html("span", { class: "muted" }, "Read as "), html("b", {}, found.reading)),
    found.notes.map((note) => muted(note)),
    html("div", { class: "buttons" },
      found.findable.map((label) => button(`Look for “${label}” in every photo`, () => lookFor(label), { class: "primary" })),
      parameters.q && !parameters.look && found.hits.some((hit) => hit.photo.picture) && [
        link("Look closer", { q: parameters.q, look: "true" }, { class: "button" }),
        html("span", { class: "muted" }, "Checks colors and unknown words, in some seconds. The first time, it downloads 1.5 GB."),
      ]));
}

views.photos = async (parameters) => {
  const { q, name, like, look } = parameters, page = Math.max(parseInt(parameters.page, 10) || 1, 1);
  const asked = new URLSearchParams(address({ q, name, like, look, start: (page - 1) * PAGE_SIZE, top: PAGE_SIZE }));
  for (const place of parameters.objects?.split(",") ?? []) asked.append("objects", place);
  const title = q || (name && `Named “${name}”`) || (like ? "Photos like this" : "Photos");
  const count = html("span", { class: "muted", id: "count" }), remarks = html("div"), foot = html("div");
  const grid = html("ol", { class: "grid" });
  const tiles = new Map();

  // A tile that has not changed is left alone, so that it keeps the focus and does not flicker.
  async function refresh() {
    const found = await api(`search?${asked}`), isSearch = q || name || like;
    count.textContent = isSearch ? `${found.total.toLocaleString("en")} of ${counted(status.photos, "photo")}` : counted(found.total, "photo");
    refill(remarks, searchRemarks(found, parameters));
    const wanted = found.hits.map((hit) => {
      const key = JSON.stringify(hit);
      return tiles.get(key) ?? tiles.set(key, tile(hit, parameters)).get(key);
    });
    for (const old of [...grid.children]) if (!wanted.includes(old)) old.remove();
    wanted.forEach((each, at) => grid.children[at] === each || grid.insertBefore(each, grid.children[at]));
    const nothing = isSearch ? "Nothing found." : status.jobs.length ? "The first photos will be here in a moment." : "This library has no photos.";
    refill(foot, !found.total && html("p", { class: "empty" }, nothing), pager(parameters, page, Math.ceil(found.total / PAGE_SIZE)));
  }

  await refresh();
  return { title, refresh: look ? undefined : refresh, element: html("div", {}, heading(title, count), remarks, grid, foot) };
};
