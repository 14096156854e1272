
// What part of the grid is shown, and the link that keeps it.

const byId = (id) => document.getElementById(id);
const map = byId("map");
const AXES = [0, 1];
const MOST_ZOOM = 96;
const MARGIN = 26;
const ORIGIN = grid.origin.map(BigInt);

/** The place at the middle of the map, and the pixels along a cell. */
const view = { centre: [0, 0], zoom: 1, isFitted: true };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const mapSize = () => [map.parentNode.clientWidth, map.parentNode.clientHeight];
const toPlace = (point) => middle().map((at, a) => view.centre[a] + (point[a] - at) / view.zoom);
const middle = () => mapSize().map((side) => side / 2);

/** Converts between a distance from the picture's top left and one from the grid's first cell. */
const flipped = (axis, at) => (axis === 1 && grid.isYUpward ? grid.size[1] - at : at);
const coordinate = (axis, cell) => ORIGIN[axis] + BigInt(Math.floor(flipped(axis, cell + 0.5)));

function fittedZoom() {
  return Math.min(64, ...mapSize().map((side, a) => Math.max(side - 2 * MARGIN, 1) / grid.size[a]));
}

const allowedZoom = (zoom) => clamp(zoom, fittedZoom() / 2, MOST_ZOOM);

function setView(centre, zoom, isFitted = false) {
  view.centre = centre.map((at, a) => clamp(at, 0, grid.size[a]));
  view.zoom = allowedZoom(zoom);
  view.isFitted = isFitted;
  redraw();
}

function fit() {
  setView(grid.size.map((side) => side / 2), fittedZoom(), true);
}

/** Zooms, and brings what lay under the point `from` to the point `to`. */
function move(from, to, factor = 1) {
  const [place, zoom, centre] = [toPlace(from), allowedZoom(view.zoom * factor), middle()];
  setView(AXES.map((a) => place[a] - (to[a] - centre[a]) / zoom), zoom);
}

/** The link has the input's coordinates, reckoned in whole thousandths to keep all 64 bits. */
function link() {
  const [x, y] = view.centre.map((at, a) => {
    const thousandths = ORIGIN[a] * 1000n + BigInt(Math.round((flipped(a, at) - 0.5) * 1000));
    const digits = String(thousandths).replace("-", "").padStart(4, "0");
    const number = `${digits.slice(0, -3)}.${digits.slice(-3)}`.replace(/\.?0*$/, "");
    return thousandths < 0n ? `-${number}` : number;
  });
  return view.isFitted ? "" : `#x=${x}&y=${y}&zoom=${Number(view.zoom.toPrecision(6))}`;
}

function followLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const centre = ["x", "y"].map((name, a) => {
    const [, whole, decimals = ""] = /^(-?\d+)(?:\.(\d*))?$/.exec(fields.get(name)) ?? [];
    if (!whole) return NaN;
    const thousandths = BigInt(whole + decimals.padEnd(3, "0").slice(0, 3));
    return flipped(a, Number(thousandths - ORIGIN[a] * 1000n) / 1000 + 0.5);
  });
  const zoom = Number(fields.get("zoom") ?? 32);
  if (centre.every(Number.isFinite) && zoom > 0) setView(centre, zoom);
  else fit();
}

let linkTimer;

/** Waits for a pause, as browsers limit how often the address may change. */
function updateLink() {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(() => {
    if (link() !== location.hash) history.replaceState(null, "", link() || location.href.split("#")[0]);
  }, 150);
}
