// The report's corrections. The browser keeps them by each photo's key, so they outlive a reload,
// and a new report of the same photos. They are downloaded as scenes for `relsage teach`.

// Each is { subject, object, was, predicate }; a rejected pair has no predicate. A wrong object is
// { removed }: it hides the object's lines, and teaches nothing.
const storeKey = (photo) => `relsage corrections ${photo.key}`;
const correctionsOf = (photo) => (photo.corrections ??= JSON.parse(localStorage.getItem(storeKey(photo)) ?? "[]"));

function setCorrections(photo, corrections) {
  if (corrections.length) localStorage.setItem(storeKey(photo), JSON.stringify(corrections));
  else localStorage.removeItem(storeKey(photo));
  photo.corrections = corrections;
}

// The pair both ways round, and with any twin in an object's place.
function everyReading(photo, { subject, object }) {
  const [subjects, objects] = [subject, object].map((place) => [place, ...(detailsOf(photo).twins[place] ?? [])]);
  return subjects.flatMap((a) => objects.filter((b) => a !== b).flatMap((b) => [[a, b], [b, a]]));
}

function correctionFor(photo, line) {
  const isOfPair = (one) => one.subject === line.subject && one.object === line.object;
  const rejects = (one) => ("removed" in one
    ? [one.removed, ...(detailsOf(photo).twins[one.removed] ?? [])].some((place) => endsOf([line]).includes(place))
    : !one.predicate && everyReading(photo, one).some(([subject, object]) => isOfPair({ subject, object })));
  const all = correctionsOf(photo);
  return all.find(rejects) ?? all.find((one) => isOfPair(one) && one.was === (line.was ?? line.predicate));
}

function asCorrected(photo, line, at) {
  const correction = correctionFor(photo, line), group = -1 - at;
  if (!correction) return line;
  if (correction.predicate) return { ...line, group, was: line.predicate, predicate: correction.predicate, score: null };
  return { ...line, group, rejected: "removed" in correction ? "wrong object" : "not related" };
}

function correctedScene(photo) {
  const standing = correctionsOf(photo).filter((one) => !("removed" in one) && correctionFor(photo, one) === one);
  return {
    ...detailsOf(photo).scene,
    relations: standing.filter((one) => one.predicate).map(({ subject, predicate, object }) => ({ subject, predicate, object })),
    unrelated: standing.filter((one) => !one.predicate).flatMap((one) => everyReading(photo, one)),
  };
}

// Every file has all the corrections so far, and a name of its own, so the command is always right.
function downloadCorrections(photos) {
  const scenes = photos.filter((photo) => correctionsOf(photo).length).map(correctedScene);
  const lines = scenes.map((scene) => `${JSON.stringify(scene)}\n`);
  const name = `corrections-${new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.jsonl`;
  html("a", { href: URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" })), download: name }).click();
  return name;
}
