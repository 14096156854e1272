
// Draws the map, its rulers, the legend and the read-out.

const pen = map.getContext("2d");
const grouped = (number) => number.toLocaleString("en-US").replace("-", "−");
const css = (colour) => `rgb(${colour})`;
const font = (pixels) => `${pixels}px system-ui, sans-serif`;

/** Where on the map the read-out looks, if anywhere. */
let probe = null;
let legendDepth = null;
let isDue = false;

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  const size = mapSize();
  [map.width, map.height] = size.map((side) => Math.round(side * devicePixelRatio));
  // Stretched by even a part of a pixel, the canvas would blur.
  [map.style.width, map.style.height] = [map.width, map.height].map((side) => `${side / devicePixelRatio}px`);
  const first = toPlace([0, 0]);
  const last = toPlace(size);
  const frame = {
    // In the screen's own pixels, and whole, so that tiles meet without a seam.
    pixel: (axis, at) => Math.round((at - first[axis]) * view.zoom * devicePixelRatio),
    // The numbers of the visible steps of so many cells.
    steps(axis, cells) {
      const from = Math.floor(Math.max(first[axis], 0) / cells);
      const count = Math.ceil(Math.min(last[axis], grid.size[axis]) / cells) - from;
      return Array.from({ length: count }, (_, index) => from + index);
    },
  };
  // The finest level that loses no pixel on this screen.
  const depth = clamp(Math.ceil(-Math.log2(view.zoom * devicePixelRatio) - 1e-9), 0, grid.levels.length - 1);
  drawTiles(frame, depth);
  drawDigits(frame);
  showReadout(frame);
  drawRulers(frame);
  if (depth !== legendDepth) showLegend((legendDepth = depth));
  updateLink();
}

function drawTiles({ pixel, steps }, depth) {
  const cells = grid.tileSide * 2 ** depth;
  const isReady = (image) => image?.complete && image.naturalWidth > 0;
  for (const row of steps(1, cells)) {
    for (const column of steps(0, cells)) {
      // Until a tile has loaded, a coarser one that is at hand stands in for it.
      let [image, up] = [picture(pictureUrl(depth, column, row)), 0];
      const above = (number) => Math.floor(number / 2 ** up);
      while (!isReady(image) && depth + ++up < grid.levels.length) {
        image = pictures.get(pictureUrl(depth + up, above(column), above(row)));
      }
      if (!isReady(image)) continue;
      const [[sourceX, sourceWidth, x, width], [sourceY, sourceHeight, y, height]] = [column, row].map((number, a) => {
        const [from, to] = [number * cells, Math.min((number + 1) * cells, grid.size[a])];
        const block = 2 ** (depth + up);
        const source = from / block - above(number) * grid.tileSide;
        // A very thin grid still gets a few pixels.
        const least = grid.size[a] <= cells ? 4 : 1;
        return [source, (to - from) / block, pixel(a, from), Math.max(pixel(a, to) - pixel(a, from), least)];
      });
      pen.imageSmoothingEnabled = view.zoom * devicePixelRatio * 2 ** depth < 2;
      pen.drawImage(image, sourceX, sourceY, sourceWidth, sourceHeight, x, y, width, height);
    }
  }
}

function drawDigits({ pixel, steps }) {
  const label = (value) => (grid.isWhole ? String(value) : value.toFixed(3));
  const size = view.zoom * Math.min(0.5, 1.3 / label(grid.largest).length);
  if (size < 9) return;
  const [columns, rows] = AXES.map((a) => steps(a, 1));
  const [left, top] = AXES.map((a) => Math.max(pixel(a, 0), 0));
  const [right, bottom] = AXES.map((a) => pixel(a, grid.size[a]));
  pen.fillStyle = "#fff5";
  for (const column of columns) pen.fillRect(pixel(0, column), top, 1, Math.min(bottom, map.height) - top);
  for (const row of rows) pen.fillRect(left, pixel(1, row), Math.min(right, map.width) - left, 1);

  Object.assign(pen, { font: font(size * devicePixelRatio), textAlign: "center", textBaseline: "alphabetic" });
  const drop = pen.measureText("0").actualBoundingBoxAscent / 2;
  const [low, high] = grid.range;
  for (const row of rows) {
    for (const column of columns) {
      const value = valueAt([column, row]);
      if (!Number.isFinite(value)) continue;
      const shade = Math.round(clamp((value - low) / (high - low), 0, 1) * (grid.isLight.length - 1));
      pen.fillStyle = grid.isLight[shade] ? "#000" : "#fff";
      pen.fillText(label(value), pixel(0, column + 0.5), pixel(1, row + 0.5) + drop);
    }
  }
}

/** Round coordinates along the top and the left of the grid, or of the map if the grid is past it. */
function drawRulers({ pixel, steps }) {
  const unit = devicePixelRatio;
  Object.assign(pen, { font: font(11 * unit), textAlign: "center", textBaseline: "middle" });
  for (const axis of AXES) {
    const visible = steps(axis, Math.ceil(1 / view.zoom));
    const ends = [visible[0], visible.at(-1) + 1].map((step) => step * Math.ceil(1 / view.zoom));
    const [low, high] = [ends[0], Math.min(ends[1], grid.size[axis]) - 1]
      .map((cell) => coordinate(axis, cell))
      .sort((a, b) => Number(a - b));
    const room = Math.max(...[low, high].map((end) => pen.measureText(grouped(end)).width / unit)) + 36;
    let step = 1n;
    while (Number(step) * view.zoom < room) step = String(step)[0] === "2" ? (step * 5n) / 2n : step * 2n;

    const band = 18 * unit;
    const edge = Math.max(pixel(1 - axis, 0) - band, 0);
    const from = Math.max(pixel(axis, 0), 0);
    const to = Math.min(pixel(axis, grid.size[axis]), axis ? map.height : map.width);
    // The left ruler is the top one, turned to read upward.
    const along = (at) => (axis ? -at : at);
    pen.setTransform(...(axis ? [0, -1, 1, 0] : [1, 0, 0, 1]), 0, 0);
    pen.fillStyle = "#f1f1f3";
    pen.fillRect(along(from), edge, along(to - from), band);
    pen.fillStyle = "#444";
    for (let tick = low + ((step - (low % step)) % step); tick <= high; tick += step) {
      const at = pixel(axis, flipped(axis, Number(tick - ORIGIN[axis]) + 0.5));
      if (at < 2 * band && from < band) continue;
      pen.fillRect(along(at), edge + band - 3 * unit, unit, 3 * unit);
      pen.fillText(grouped(tick), along(at), edge + 8.5 * unit);
    }
  }
  pen.resetTransform();
}

/** The shortest decimal that stands for the same 32-bit float. */
function shortest(value) {
  let digits = 1;
  while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

function showReadout({ pixel }) {
  const place = probe && toPlace(probe).map(Math.floor);
  if (!place?.every((at, a) => at >= 0 && at < grid.size[a])) {
    byId("readout").textContent = "";
    return;
  }
  const value = valueAt(place);
  let shown = value === null ? "missing file" : value === undefined ? "…" : "no data";
  if (Number.isFinite(value)) shown = grid.isWhole ? grouped(value) : shortest(value);
  const names = grid.isYUpward ? ["x", "y"] : ["column", "row"];
  const [x, y] = AXES.map((a) => `${names[a]} ${grouped(coordinate(a, place[a]))}`);
  byId("readout").textContent = `${x}, ${y}: ${shown}`;

  if (view.zoom < 6) return;
  const [left, top] = AXES.map((a) => pixel(a, place[a]));
  for (const [strokeStyle, width] of [["#000", 3], ["#fff", 1.5]]) {
    Object.assign(pen, { strokeStyle, lineWidth: width * devicePixelRatio });
    pen.strokeRect(left, top, pixel(0, place[0] + 1) - left, pixel(1, place[1] + 1) - top);
  }
}

function showLegend(depth) {
  const { legend, shades } = grid.levels[depth];
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const box = byId("legend");
  const remark = (text) => text && add(box, "div", { className: "remark", textContent: text });
  box.replaceChildren();
  add(box, "h2", { textContent: legend.heading });
  remark(depth && `of ${grouped(2 ** depth)} × ${grouped(2 ** depth)} cells`);
  if (legend.bar) {
    remark(legend.bar.above);
    const bar = add(box, "div", { className: "bar" });
    bar.style.background = `linear-gradient(to top, ${shades.map(css)})`;
    for (const [position, text] of legend.bar.ticks) add(bar, "span", { textContent: text }).style.bottom = `${100 * position}%`;
    remark(legend.bar.below);
  }
  for (const [colour, text] of legend.swatches) {
    const swatch = add(box, "div", { className: "swatch" });
    add(swatch, "i").style.background = css(colour);
    swatch.append(text);
  }
}
