// Why a relation holds: a sentence, two bars and the nearest photos, with the sums folded away.

const EXAMPLE_PHOTOS = 3;

function claimBar(claim, at) {
  return html("div", { class: at ? "claim runner-up" : "claim" },
    html("span", {}, claim.predicate), bar(claim.chance), html("span", { class: "number" }, percent(claim.chance)));
}

function examplePanel(example) {
  const facts = (name) => example[name].map((words) => html("li", { class: name }, words));
  const names = example.sources.map(([name]) => name).join(", ");
  return html("div", { class: "example" },
    html("p", {}, html("span", { class: "score" }, bar(example.share), percent(example.share)), example.words),
    html("ul", { class: "facts" }, facts("matched"), facts("unmatched")),
    html("p", { class: "sources" }, `Item ${example.item}`, names && `, seen in ${names}`));
}

function factorsLine(why) {
  const factor = (meaning, value) => html("span", { class: "factor" }, html("b", {}, value.toFixed(2)), html("span", {}, meaning));
  return html("div", { class: "factors" },
    factor("score", why.score), (why.factors ?? []).map((each, at) => [at ? "×" : "=", factor(...each)]));
}

// `examplePhoto` turns an example's name and address into an element.
function whyPanel(why, examplePhoto) {
  const { claims = [], likelier = [], notes = [] } = why;
  const sources = new Map((claims[0]?.examples ?? []).flatMap((example) => example.sources).filter(([, url]) => url));
  const photos = [...sources].slice(0, EXAMPLE_PHOTOS).map((source) => examplePhoto(...source));
  return html("div", { class: "reasons" },
    html("p", { class: "gist" }, why.sentence),
    claims.length > 0 && html("div", { class: "claims" }, claims.map(claimBar), muted(
      "The chance of each, if both objects are what they seem.",
      likelier.length > 0 && ` Likelier still, but less telling: ${likelier.join(", ")}.`)),
    photos.length > 0 && html("div", { class: "example-photos" }, muted("Learned from"), photos),
    claims.length > 0 && html("details", {},
      html("summary", {}, "The examples, and how the score is made"),
      factorsLine(why),
      notes.map((note) => muted(note)),
      claims.map((claim) => [html("h3", {}, `For “${claim.predicate}”`), claim.examples.map(examplePanel)])));
}
