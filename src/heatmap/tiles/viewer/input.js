
// The mouse, fingers and keys.

const pointOf = (event) => {
  const box = map.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
};

/** The pointers that are down, each at its last point. One drags, and two also pinch. */
const held = new Map();

function grip() {
  const [first, second = first] = held.values();
  const span = Math.hypot(first[0] - second[0], first[1] - second[1]);
  return { point: AXES.map((a) => (first[a] + second[a]) / 2), span };
}

function look(point) {
  probe = point;
  redraw();
}

map.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  map.setPointerCapture(event.pointerId);
  held.set(event.pointerId, pointOf(event));
  look(pointOf(event));
});

map.addEventListener("pointermove", (event) => {
  if (held.has(event.pointerId)) {
    const before = grip();
    held.set(event.pointerId, pointOf(event));
    const after = grip();
    move(before.point, after.point, before.span && after.span ? after.span / before.span : 1);
    map.classList.add("dragged");
  }
  look(held.size > 1 ? null : pointOf(event));
});

map.addEventListener("lostpointercapture", (event) => {
  held.delete(event.pointerId);
  map.classList.remove("dragged");
});

// A finger leaves as soon as it lifts, and what it touched should still be read out.
map.addEventListener("pointerleave", (event) => event.pointerType === "touch" || look(null));

map.addEventListener("dblclick", (event) => move(pointOf(event), pointOf(event), event.shiftKey ? 0.5 : 2));

map.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as a wheel with Ctrl held, in smaller steps.
    const pixels = event.deltaY * [1, 30, 400][event.deltaMode] * (event.ctrlKey ? 4 : 1);
    move(pointOf(event), pointOf(event), 2 ** clamp(-pixels / 240, -2, 2));
    look(pointOf(event));
  },
  { passive: false },
);

const zoomBy = (factor) => () => move(middle(), middle(), factor);
const panBy = (direction) => (event) => {
  // Where cells are large a key moves by just one, so that each can be read out.
  const pixels = (view.zoom >= 16 ? view.zoom : 80) * (event.shiftKey ? 5 : 1);
  move(middle().map((at, a) => at + direction[a] * pixels), middle());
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
]);

addEventListener("keydown", (event) => {
  if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS.get(event.key)(event);
  look(middle());
});

byId("zoom-in").onclick = zoomBy(2);
byId("zoom-out").onclick = zoomBy(0.5);
byId("fit").onclick = fit;
addEventListener("hashchange", followLink);
new ResizeObserver(() => (view.isFitted ? fit() : redraw())).observe(map.parentNode);

document.title = `${grid.title}: ${grid.name}`;
byId("title").textContent = grid.title;
byId("name").textContent = grid.name;
byId("facts").textContent = grid.facts.map((fact) => ` · ${fact}`).join("");
followLink();
