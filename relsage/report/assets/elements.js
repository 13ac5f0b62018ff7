// Elements are built from nodes and never from markup, so users' words stay text.

// An attribute or a child that is false, null or undefined is left out.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function refill(element, ...children) {
  element.replaceChildren();
  return filled(element, {}, children);
}

const byId = (id) => document.getElementById(id);
const button = (words, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, words);
const muted = (...words) => html("p", { class: "muted" }, words);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const bar = (share) => html("span", { class: "bar", style: `--share: ${100 * share}%` });
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const wordKey = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();

// Scrolls just enough to bring the element out from under the page's bars, and below `under`.
function reveal(element, under = 0) {
  const top = Math.max(under, document.querySelector(".toolbar").getBoundingClientRect().bottom) + 4;
  const bottom = innerHeight - (document.querySelector(".footer")?.offsetHeight ?? 0) - 4;
  const place = element.getBoundingClientRect();
  scrollBy(0, Math.min(place.top - top, Math.max(place.bottom - bottom, 0)));
}
