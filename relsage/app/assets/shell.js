// What every view shares: the API, the address, the notice, and word of the server's progress.

const BUSY_POLL_MS = 700, IDLE_POLL_MS = 4000;

// By name, a function from the address's parameters to { title, element, refresh }.
// `refresh` is called whenever the library may have changed.
const views = {}, unsaved = new Map();
let view, visits = 0, status = { jobs: [], problems: [] }, pollTimer;
let vocabulary = { labels: [], predicates: [], taught: {} };

const address = (parameters) => `?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
const link = (words, parameters, attributes = {}) => html("a", { href: address(parameters), ...attributes }, words);
const heading = (words, ...beside) => html("div", { class: "heading" }, html("h1", { tabindex: -1 }, words), beside);

async function api(path, method = "GET", body = undefined) {
  const reply = await fetch(`api/${path}`, { method, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is relsage serve still running?");
  });
  const answer = await reply.json().catch(() => ({ detail: reply.statusText }));
  if (!reply.ok) throw new Error(answer.detail);
  return answer;
}

function notify(kind, ...content) {
  const notice = byId("notice");
  refill(notice, content, button("×", () => (notice.hidden = true), { "aria-label": "Close this notice" }));
  Object.assign(notice, { hidden: false, className: `footer ${kind}` });
}

// Changes go to the server one by one, and none is shown as done before it has answered.
// A change that is sent twice, as by a double click, counts once.
function save(path, method, body = undefined) {
  const key = JSON.stringify([path, method, body]);
  if (!unsaved.has(key)) {
    unsaved.set(key, Promise.allSettled(unsaved.values()).then(() => api(path, method, body)).finally(() => {
      unsaved.delete(key);
      document.body.ariaBusy = unsaved.size ? "true" : null;
      poll();
    }));
  }
  document.body.ariaBusy = "true";
  return unsaved.get(key);
}

function jobLine({ what, done, total }) {
  return html("p", {}, html("progress", total ? { value: done, max: total } : {}),
    ` ${what}`, total ? `: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "…");
}

async function poll() {
  clearTimeout(pollTimer);
  const before = status;
  status = await api("status").catch(() => before);
  clearTimeout(pollTimer);
  pollTimer = setTimeout(poll, status.jobs.length ? BUSY_POLL_MS : IDLE_POLL_MS);
  if (JSON.stringify(status) === JSON.stringify(before)) return;
  byId("lesson-count").textContent = status.lessons || "";
  showJobs();
  vocabulary = await api("words");
  if (before.name) await view?.refresh?.();
}

function showJobs() {
  const { jobs, problems } = status, wasOpen = byId("jobs").querySelector("details")?.open;
  refill(byId("jobs"),
    jobs.length > 0 && html("div", { class: "working" }, jobs.map(jobLine)),
    problems.length > 0 && html("details", { open: wasOpen && "" },
      html("summary", {}, counted(problems.length, "problem")), problems.map((problem) => muted(problem))));
}

function go(url) {
  history.replaceState({ ...history.state, scroll: scrollY }, "");
  history.pushState({ cameFrom: location.search }, "", url);
  return render();
}

async function render() {
  const parameters = Object.fromEntries(new URLSearchParams(location.search)), visit = ++visits;
  const name = parameters.photo ? "photo" : Object.hasOwn(views, parameters.view) ? parameters.view : "photos";
  byId("search-by").value = parameters.name ? "name" : "q";
  byId("query").value = parameters.name ?? parameters.q ?? "";
  showSearchHint();
  byId("view").ariaBusy = "true";
  const made = await views[name](parameters).catch((error) => ({
    title: "Sorry", element: html("div", {}, heading("That did not work"), html("p", { class: "card error" }, error.message)),
  }));
  if (visit !== visits) return;
  view = made;
  document.title = `${view.title} · relsage`;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.view === (name === "photo" ? "photos" : name) ? "page" : null;
  }
  refill(byId("view"), view.element).ariaBusy = null;
  byId("notice").hidden = true;
  scrollTo(0, history.state?.scroll ?? 0);
  if (visit > 1) document.querySelector("h1").focus({ preventScroll: true });
}

function showSearchHint() {
  byId("query").placeholder = byId("search-by").value === "q" ? "a person riding a horse" : "part of a name";
}

addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href]");
  if (anchor?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(anchor.href);
});
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
addEventListener("popstate", render);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  notify("error", html("span", {}, event.reason.message));
});
addEventListener("DOMContentLoaded", async () => {
  history.scrollRestoration = "manual";
  byId("search-by").addEventListener("change", showSearchHint);
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    go(address({ [byId("search-by").value]: byId("query").value.trim() }));
  });
  await poll();
  render();
});
