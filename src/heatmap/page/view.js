
// The visible area, and the URL fragment that stores it. A place is [column, row] in cells from the
// picture's top left, and a point is [x, y] in the map's pixels.

const byId = (id) => document.getElementById(id);
const map = byId("map");
const AXES = [0, 1];
const MAX_ZOOM = 96;
const CLOSE_ZOOM = 32;
const MARGIN = 12;
const ORIGIN = grid.origin.map(BigInt);
const AXIS_NAMES = grid.isYUpward ? ["x", "y"] : ["column", "row"];

const view = {
  /** The place at the middle of the map, and the pixels per cell. */
  centre: [0, 0],
  zoom: 1,
  isFitted: true,
  /** The cell that is marked, and the point that the mouse is over. */
  chosen: null,
  hover: null,
};

/**
 * Where tiles come from.
 *   picture(depth, column, row): a tile's {url}, and the number of {rows} if it is incomplete
 *   cells(column, row): a promise of a tile's exact cells
 *   level(depth): the colours of a level
 * Each returns undefined for what is not ready. See `start` for the optional methods.
 */
let source;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const grouped = (number) => number.toLocaleString("en-US").replace("-", "−");
const mapSize = () => [map.parentNode.clientWidth, map.parentNode.clientHeight];
const middle = () => mapSize().map((side) => side / 2);
const toPlace = (point) => middle().map((at, a) => view.centre[a] + (point[a] - at) / view.zoom);
const toPoint = (place) => middle().map((at, a) => at + (place[a] - view.centre[a]) * view.zoom);
const nearestCell = (place) => place.map((at, a) => clamp(Math.floor(at), 0, grid.size[a] - 1));
const inGrid = (cell) => (cell.every((at, a) => at >= 0 && at < grid.size[a]) ? cell : null);
const cellAt = (point) => inGrid(toPlace(point).map(Math.floor));

/** Converts between a distance from the picture's top left and one from the grid's first cell. */
const flipped = (axis, at) => (axis === 1 && grid.isYUpward ? grid.size[1] - at : at);
const coordinate = (axis, cell) => ORIGIN[axis] + BigInt(Math.floor(flipped(axis, cell + 0.5)));

/** Parses text such as `1200, 340` into a cell, which may be outside the grid. */
function parseCell(text) {
  const numbers = (text) => text.replaceAll("−", "-").match(/-?\d+(\.\d*)?/g) ?? [];
  // Also accept text pasted from the read-out, which has thousands separators.
  const found = [text, text.split(":")[0].replace(/,(?=\d{3}\b)/g, "")].map(numbers).find((all) => all.length === 2);
  if (!found || found.some((number) => number.includes("."))) return null;
  return found.map((number, a) => Math.floor(flipped(a, Number(BigInt(number) - ORIGIN[a]) + 0.5)));
}

/** The middle of the marked cell, if that is on the map. */
function chosenPoint() {
  const point = view.chosen && toPoint(view.chosen.map((at) => at + 0.5));
  return point?.every((at, a) => at >= 0 && at <= mapSize()[a]) ? point : null;
}

function fittedZoom() {
  return Math.min(64, ...mapSize().map((side, a) => Math.max(side - 2 * MARGIN, 1) / grid.size[a]));
}

const allowedZoom = (zoom) => clamp(zoom, fittedZoom() / 2, MAX_ZOOM);

function setView(centre, zoom, isFitted = false) {
  view.centre = centre.map((at, a) => clamp(at, 0, grid.size[a]));
  view.zoom = allowedZoom(zoom);
  view.isFitted = isFitted;
  redraw();
}

function fit() {
  setView(grid.size.map((side) => side / 2), fittedZoom(), true);
}

/** Zooms by `factor`, and moves the place under the point `from` to the point `to`. */
function move(from, to, factor = 1) {
  const place = toPlace(from);
  const zoom = allowedZoom(view.zoom * factor);
  setView(AXES.map((a) => place[a] - (to[a] - middle()[a]) / zoom), zoom);
}

/** Returns the URL fragment. Coordinates are computed in BigInt thousandths to keep all 64 bits. */
function link() {
  const [x, y] = view.centre.map((at, a) => {
    const offset = flipped(a, at) - 0.5;
    const whole = Math.floor(offset);
    const thousandths = (ORIGIN[a] + BigInt(whole)) * 1000n + BigInt(Math.round((offset - whole) * 1000));
    const digits = String(thousandths).replace("-", "").padStart(4, "0");
    const number = `${digits.slice(0, -3)}.${digits.slice(-3)}`.replace(/\.?0*$/, "");
    return thousandths < 0n ? `-${number}` : number;
  });
  const fields = view.isFitted ? [] : [`x=${x}`, `y=${y}`, `zoom=${Number(view.zoom.toPrecision(6))}`];
  if (view.chosen && (view.isFitted || String(view.chosen) !== String(nearestCell(view.centre)))) {
    fields.push(`cell=${view.chosen.map((at, a) => coordinate(a, at))}`);
  }
  fields.push(...(source.link?.() ?? []));
  return fields.length ? `#${fields.join("&")}` : "";
}

function followLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  source.follow?.(fields);
  const centre = ["x", "y"].map((name, a) => {
    const [, whole, decimals = ""] = /^(-?\d+)(?:\.(\d*))?$/.exec(fields.get(name)) ?? [];
    if (!whole) return NaN;
    const thousandths = BigInt(whole + decimals.padEnd(3, "0").slice(0, 3)) - ORIGIN[a] * 1000n;
    return flipped(a, Number(thousandths / 1000n) + Number(thousandths % 1000n) / 1000 + 0.5);
  });
  const zoom = Number(fields.get("zoom") ?? CLOSE_ZOOM);
  const isPlaced = centre.every(Number.isFinite) && zoom > 0;
  if (isPlaced) setView(centre, zoom);
  else fit();
  const cell = parseCell(fields.get("cell") ?? "");
  view.chosen = (cell && inGrid(cell)) ?? (isPlaced ? nearestCell(view.centre) : null);
  view.hover = null;
}

let linkTimer;
let nextLink;

/** Debounced, because browsers limit how often the address may change. */
function updateLink() {
  if (link() === nextLink) return;
  nextLink = link();
  clearTimeout(linkTimer);
  linkTimer = setTimeout(() => history.replaceState(null, "", nextLink || location.href.split("#")[0]), 150);
}
