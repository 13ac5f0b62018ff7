// Typing a predicate or a label. A word that is new is taken only after a remark.

let wordListsMade = 0;

// Insertions, deletions, changes, and swaps of neighbors.
function editDistance(a, b) {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = (rows[i] = [i]);
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + (a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
  }
  return rows[a.length][b.length];
}

function nearestWord(word, known) {
  const stem = (text) => text.replace(/^(\S{2,}?)(?:(\w)\2ing|ing|es|ed|s|e)(?= |$)/, "$1$2");
  const distances = known.map((other) => (stem(other) === stem(word) ? 0 : editDistance(word, other)));
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
  return least <= (word.length > 5 ? 2 : 1) ? known[distances.indexOf(least)] : undefined;
}

// `before` and `after` are put on each side of the field. Where new words are the rule, only one
// that is close to a known word gets the remark.
function wordForm({ kind, known, prompt, action, submit, value, before, after, expectsNew = false }) {
  const list = html("datalist", { id: `words-${wordListsMade++}` }, known.map((word) => new Option(word)));
  const input = html("input", {
    list: list.id, value, required: "", maxlength: 100, pattern: ".*[^\\s_].*", autocomplete: "off",
    autocapitalize: "off", placeholder: prompt, "aria-label": prompt, oninput: () => refill(remark),
  });
  const remark = html("div", { class: "remark", role: "status" });

  function take(word) {
    input.value = word;
    refill(remark);
    submit(word);
  }

  function onsubmit(event) {
    event.preventDefault();
    const word = wordKey(input.value), nearest = nearestWord(word, known);
    if (known.includes(word) || (expectsNew && !nearest)) return take(word);
    refill(remark,
      html("p", {}, `“${word}” would be a new ${kind}.`, nearest && ` Did you mean “${nearest}”?`),
      nearest && button(`Use “${nearest}”`, () => take(nearest), { class: "primary" }),
      button(`Add “${word}”`, () => take(word)));
    remark.querySelector("button").focus();
  }

  return html("form", { class: "word-form", onsubmit }, before, input, list, after, html("button", {}, action), remark);
}
