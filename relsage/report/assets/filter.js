// The report's search. `terms` holds what the library's query reader makes of each phrase.

const FILLERS = new Set("a an the some any is are was be who that which and also photo photos picture pictures of".split(" "));
const DENIALS = new Set(["not", "no", "without", "isn't", "aren't"]);
const LONGEST_PHRASE = 5;

// The longest known phrases, from left to right, and the words that are in none.
function phrasesIn(text, terms) {
  const words = wordKey(text.replace(/[,.;!?"]/g, " ")).split(" ").filter(Boolean), phrases = [], unknown = [];
  while (words.length) {
    let length = Math.min(LONGEST_PHRASE, words.length);
    while (length && !Object.hasOwn(terms, words.slice(0, length).join(" "))) length--;
    const phrase = words.splice(0, length || 1).join(" ");
    if (DENIALS.has(phrase)) phrases.push({ denies: true });
    else if (length && !FILLERS.has(phrase)) phrases.push({ phrase, ...terms[phrase] });
    else if (!FILLERS.has(phrase) && phrase !== "*") unknown.push(phrase);
  }
  return { phrases, unknown };
}

// Each wish is a noun, or a verb with any nouns on its sides. All verbs share the first subject.
function wishesIn(phrases) {
  const wishes = [];
  let subject, denied = false;
  for (const [at, term] of phrases.entries()) {
    const last = wishes.at(-1), awaitsObject = last?.verb && !last.object;
    if (term.denies) { denied = true; continue; }
    if (term.verb && !(term.labels && (awaitsObject || at === 0))) {
      if (last && !last.verb && !last.denied) subject = wishes.pop().subject;
      wishes.push({ subject, verb: term, denied });
    } else if (awaitsObject) Object.assign(last, { object: term, denied: last.denied || denied });
    else wishes.push({ subject: term, denied });
    denied = false;
  }
  return wishes;
}

// For one wish, the lines or else the objects that meet it: each has its `subject` and `score`.
function meeting(wish, things, lines) {
  const fits = (noun, place) => !noun || noun.labels.includes(things[place][0]);
  if (!wish.verb) {
    return Object.keys(things).filter((place) => fits(wish.subject, place)).map((place) => ({ score: things[place][1] }));
  }
  const turned = lines.map((line) => ({ ...line, subject: line.object, object: line.subject }));
  const says = (words) => (line) => words.includes(line.predicate);
  return [...lines.filter(says(wish.verb.predicates)), ...turned.filter(says(wish.verb.reversed))]
    .filter((line) => fits(wish.subject, line.subject) && fits(wish.object, line.object));
}

// Undefined if the photo does not match. Otherwise its score, and the positions of matching lines.
function matchOf(wishes, things, lines) {
  const found = new Map(wishes.map((wish) => [wish, meeting(wish, things, lines)]));
  let best;
  for (const anchor of new Set(wishes.map((wish) => wish.verb && wish.subject))) {
    const own = wishes.filter((wish) => (wish.verb && wish.subject) === anchor);
    const places = anchor ? Object.keys(things).map(Number).filter((place) => anchor.labels.includes(things[place][0])) : [undefined];
    const ways = places.map((place) => {
      const met = own.map((wish) => found.get(wish).filter((each) => !anchor || each.subject === place));
      const scores = met.map((all, at) => (own[at].denied ? Number(!all.length) : Math.max(0, ...all.map((each) => each.score))));
      return { score: scores.reduce((a, b) => a * b, 1), lines: met.flat().map((each) => each.at) };
    }).filter((way) => way.score > 0);
    if (!ways.length) return undefined;
    best = {
      score: (best?.score ?? 1) * Math.max(...ways.map((way) => way.score)),
      lines: [...(best?.lines ?? []), ...ways.flatMap((way) => way.lines)],
    };
  }
  return best;
}

// `match(name, things, lines)` is undefined for an empty query.
function readQuery(text, terms, names) {
  const { phrases, unknown } = phrasesIn(text, terms), key = text.trim().toLowerCase();
  const wishes = wishesIn(phrases.filter((term) => !term.unchecked));
  if (!key) return { reading: "" };
  const isNamed = (name) => name.toLowerCase().includes(key);
  if (unknown.length && names.some(isNamed)) {
    return { reading: "Read as part of a file name.", match: (name) => (isNamed(name) ? { score: 1, lines: [] } : undefined) };
  }
  const words = ({ subject, denied, verb, object }) =>
    (verb ? [subject?.as ?? "something", denied && "not", verb.verb, object?.as ?? "something"] : [denied && "no", subject.as]).filter(Boolean).join(" ");
  const quoted = (all) => all.map((word) => `“${word}”`).join(", ");
  const unchecked = quoted(phrases.filter((term) => term.unchecked).map((term) => term.phrase));
  const reading = `Read as: ${wishes.map(words).join(", and ") || "nothing"}.${unchecked && ` Not checked: ${unchecked}.`}`;
  return {
    reading: unknown.length ? `No line of this report has ${quoted(unknown)}.` : reading,
    match: (_, things, lines) => (unknown.length ? undefined : matchOf(wishes, things, lines)),
  };
}
