
// The visible area, and the URL fragment that stores it. A point is [x, y] in the map's pixels.

const byId = (id) => document.getElementById(id);
const map = byId("map");
const MAX_ZOOM = 96;
const CLOSE_ZOOM = 32;
const MARGIN = 12;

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
const mapSize = () => [map.parentNode.clientWidth, map.parentNode.clientHeight];
const middle = () => mapSize().map((side) => side / 2);
const toPlace = (point) => middle().map((at, a) => view.centre[a] + (point[a] - at) / view.zoom);
const toPoint = (place) => middle().map((at, a) => at + (place[a] - view.centre[a]) * view.zoom);
const nearestCell = (place) => place.map((at, a) => clamp(Math.floor(at), 0, grid.size[a] - 1));
const inGrid = (cell) => (cell.every((at, a) => at >= 0 && at < grid.size[a]) ? cell : null);
const cellAt = (point) => inGrid(toPlace(point).map(Math.floor));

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

/** Returns the URL fragment. */
function link() {
  const fields = view.isFitted ? [] : [...coordinates.centreFields(view.centre), `zoom=${Number(view.zoom.toPrecision(6))}`];
  if (view.chosen && (view.isFitted || String(view.chosen) !== String(nearestCell(view.centre)))) {
    fields.push(coordinates.markField(view.chosen));
  }
  fields.push(...(source.link?.() ?? []));
  return fields.length ? `#${fields.join("&")}` : "";
}

function followLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  source.follow?.(fields);
  const centre = coordinates.readCentre(fields);
  const zoom = Number(fields.get("zoom") ?? CLOSE_ZOOM);
  const isPlaced = centre.every(Number.isFinite) && zoom > 0;
  if (isPlaced) setView(centre, zoom);
  else fit();
  const cell = coordinates.readMark(fields);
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
