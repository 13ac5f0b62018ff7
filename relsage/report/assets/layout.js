// Where arrows and labels go. All is in the screen's pixels, so that labels keep their size.

const LABEL_HEIGHT = 20;
const LABEL_FONT = "600 13px system-ui, sans-serif";
const SHORTEST_ARROW = 60;
const SMALL_BOX = 100 * 100;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: LABEL_FONT });

const middle = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
const area = ([x0, y0, x1, y1]) => Math.max(x1 - x0, 0) * Math.max(y1 - y0, 0);
const overlap = (a, b) => area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
const between = (from, to, share) => from.map((value, axis) => value + share * (to[axis] - value));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// Between the boxes' middles. If those are close, the larger box's end moves to where it has room.
function arrowEnds(subject, object) {
  const ends = [middle(subject), middle(object)];
  if (distance(...ends) >= SHORTEST_ARROW) return ends;
  const moved = area(subject) > area(object) ? 0 : 1, other = ends[1 - moved];
  const [x0, y0, x1, y1] = [subject, object][moved], [x, y] = ends[moved];
  const inside = [[x, y0], [x, y1], [x0, y], [x1, y]].map((edge) => between([x, y], edge, 0.75));
  ends[moved] = inside.reduce((a, b) => (distance(b, other) > distance(a, other) ? b : a));
  return ends;
}

// Labels are placed one by one, each at the first of its spots that covers least of the others,
// and of the small boxes.
function labelPlacer([frameWidth, frameHeight], boxes) {
  const taken = [], small = boxes.filter((box) => area(box) < SMALL_BOX);
  const covered = (spot, others) => others.reduce((sum, other) => sum + overlap(spot, other), 0);

  function place(text, cornersFor) {
    const width = ruler.measureText(text).width + 12;
    const spots = cornersFor(width).map(([x, y]) => {
      const [left, top] = [clamp(x, 0, frameWidth - width), clamp(y, 0, frameHeight - LABEL_HEIGHT)];
      return [left, top, left + width, top + LABEL_HEIGHT];
    });
    const costs = spots.map((spot) => covered(spot, taken) + covered(spot, small) / 4);
    taken.push(spots[costs.indexOf(Math.min(...costs))]);
    return taken.at(-1);
  }

  return {
    byBox: (text, [x0, y0, x1, y1]) => place(text, (width) =>
      [y0 - LABEL_HEIGHT, y0, y1, y1 - LABEL_HEIGHT, y0 + LABEL_HEIGHT].flatMap((y) => [[x0, y], [x1 - width, y]])),
    onArrow: (text, [from, to]) => place(text, (width) => {
      const shifts = distance(from, to) < SHORTEST_ARROW ? [-1, 1, -2, 2] : [0, -1, 1];
      return shifts.flatMap((shift) => [0.45, 0.3, 0.6].map((share) => {
        const [x, y] = between(from, to, share);
        return [x - width / 2, y + (shift - 0.5) * LABEL_HEIGHT];
      }));
    }),
  };
}

// The corners of an arrow's outline.
function arrowOutline([from, to]) {
  const length = distance(from, to) || 1, head = Math.min(12, length / 2);
  const [dx, dy] = [(to[0] - from[0]) / length, (to[1] - from[1]) / length];
  const side = [[0, 1.3], [length - head, 1.3], [length - head, head / 2], [length, 0]];
  return [...side, ...side.toReversed().map(([along, across]) => [along, -across])]
    .map(([along, across]) => [from[0] + along * dx - across * dy, from[1] + along * dy + across * dx]);
}
