
// The mouse, fingers and keys.

/** A press that moves at most this many pixels is a tap. A finger slides more than a mouse. */
const maxTapMovement = (event) => (event.pointerType === "mouse" ? 6 : 16);

const pointOf = (event) => {
  const box = map.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
};

/** The pointers that are down, each at its last point. One drags, and two also pinch. */
const held = new Map();
let isTap = false;

function grip() {
  const [first, second = first] = held.values();
  const span = Math.hypot(first[0] - second[0], first[1] - second[1]);
  return { point: AXES.map((a) => (first[a] + second[a]) / 2), span };
}

function hover(point) {
  view.hover = point;
  redraw();
}

function choose(cell) {
  view.chosen = cell;
  hover(null);
}

map.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  map.setPointerCapture(event.pointerId);
  held.set(event.pointerId, pointOf(event));
  isTap = held.size === 1;
});

map.addEventListener("pointermove", (event) => {
  const point = pointOf(event);
  if (event.pointerType !== "touch") hover(point);
  if (!held.has(event.pointerId)) return;
  const before = grip();
  isTap &&= Math.hypot(...AXES.map((a) => point[a] - before.point[a])) <= maxTapMovement(event);
  if (isTap) return;
  held.set(event.pointerId, point);
  const after = grip();
  move(before.point, after.point, before.span && after.span ? after.span / before.span : 1);
  map.classList.add("dragged");
});

map.addEventListener("pointerup", (event) => {
  if (isTap && held.has(event.pointerId)) choose(cellAt(held.get(event.pointerId)));
});

map.addEventListener("lostpointercapture", (event) => {
  held.delete(event.pointerId);
  map.classList.remove("dragged");
});

map.addEventListener("pointerleave", () => hover(null));

map.addEventListener("dblclick", (event) => move(pointOf(event), pointOf(event), event.shiftKey ? 0.5 : 2));

map.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as a wheel with Ctrl held, in smaller steps.
    const pixels = event.deltaY * [1, 30, 400][event.deltaMode] * (event.ctrlKey ? 4 : 1);
    move(pointOf(event), pointOf(event), 2 ** clamp(-pixels / 240, -2, 2));
    hover(pointOf(event));
  },
  { passive: false },
);

/** The marked cell stays where it is on the map. */
const zoomBy = (factor) => () => {
  const point = chosenPoint() ?? middle();
  move(point, point, factor);
};

const panBy = (direction) => (event) => {
  const times = event.shiftKey ? 5 : 1;
  // When cells are large a key moves by one cell, so that each can be read out.
  const isByCell = view.zoom >= 16;
  const next = isByCell && chosenPoint() && view.chosen.map((at, a) => at + direction[a] * times);
  move(middle().map((at, a) => at + direction[a] * times * (isByCell ? view.zoom : 80)), middle());
  view.chosen = nearestCell(next || view.centre);
};

const KEYS = new Map([
  ["ArrowLeft", panBy([-1, 0])],
  ["ArrowRight", panBy([1, 0])],
  ["ArrowUp", panBy([0, -1])],
  ["ArrowDown", panBy([0, 1])],
  ["+", zoomBy(2)],
  ["=", zoomBy(2)],
  ["-", zoomBy(0.5)],
  ["0", fit],
  ["Home", fit],
  ["Escape", () => choose(null)],
]);

addEventListener("keydown", (event) => {
  if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  KEYS.get(event.key)(event);
  hover(null);
});

/**
 * Shows the grid from a source, which may also have:
 *   confirm(): a promise that fails if what has just loaded does not belong to this page
 *   onDraw(frame, cell): called on each redraw with the cell to read out; may increase `frame.depth`
 *   link(), follow(fields): its own fields of the address
 *   progress(), failure(), retry(): the notice's text, and its button
 */
function start(tiles) {
  source = tiles;
  Object.assign(byId("place"), {
    placeholder: coordinates.names.join(", "),
    ariaLabel: `Go to ${coordinates.names.join(" and ")}`,
    oninput: (event) => event.target.setCustomValidity(""),
  });
  byId("go").onsubmit = goTo;
  byId("zoom-in").onclick = zoomBy(2);
  byId("zoom-out").onclick = zoomBy(0.5);
  byId("fit").onclick = fit;
  byId("retry").onclick = retry;
  addEventListener("hashchange", followLink);
  new ResizeObserver(() => (view.isFitted ? fit() : redraw())).observe(map.parentNode);
  showHeader();
  followLink();
}
