
// Draws the map. Areas that have not loaded are hatched.

const pen = map.getContext("2d");
const css = (colour) => `rgb(${colour})`;

/** How long a blurred placeholder shows before it is hatched, so that zooming does not flicker. */
const GRACE_MS = 200;

let isDrawQueued = false;
let wakeTimer;
let waitingSince = null;

function redraw() {
  if (!isDrawQueued) requestAnimationFrame(draw);
  isDrawQueued = true;
}

/** The state of one redraw: its geometry, and the tiles found missing. */
function newFrame() {
  const [first, last] = [toPlace([0, 0]), toPlace(mapSize())];
  const frame = {
    // Whole device pixels, so that tiles meet without a seam.
    pixel: (axis, at) => Math.round((at - first[axis]) * view.zoom * devicePixelRatio),
    /** The [first, end) indices of the visible blocks of `cells` cells. */
    span: (axis, cells) => [
      Math.floor(Math.max(first[axis], 0) / cells),
      Math.ceil(Math.min(last[axis], grid.size[axis]) / cells),
    ],
    /** The visible tiles of a level. Each `box` has [first, end] of its cells for each axis. */
    tiles(depth) {
      const cells = grid.tileSide * 2 ** depth;
      const [columns, rows] = AXES.map((a) => numbers(...frame.span(a, cells)));
      const box = (...tile) => tile.map((n, a) => [n * cells, Math.min((n + 1) * cells, grid.size[a])]);
      return rows.flatMap((row) => columns.map((column) => ({ column, row, box: box(column, row) })));
    },
    /** A box as x, y, width and height on the canvas. A very thin grid still gets a few pixels. */
    rect(box) {
      const [[x, width], [y, height]] = box.map(([from, to], a) => {
        const minSide = to - from === grid.size[a] ? 4 : 1;
        return [frame.pixel(a, from), Math.max(frame.pixel(a, to) - frame.pixel(a, from), minSide)];
      });
      return [x, y, width, height];
    },
    /** The boxes that have not loaded. */
    waiting: [],
    hasFailed: false,
  };
  // The finest level that loses no pixel on this screen.
  frame.depth = clamp(Math.ceil(-Math.log2(view.zoom * devicePixelRatio) - 1e-9), 0, grid.depths - 1);
  return frame;
}

const numbers = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

function draw() {
  isDrawQueued = false;
  [map.width, map.height] = mapSize().map((side) => Math.round(side * devicePixelRatio));
  // Scaling by even a fraction of a pixel would blur the canvas.
  [map.style.width, map.style.height] = [map.width, map.height].map((side) => `${side / devicePixelRatio}px`);
  const frame = newFrame();
  const read = (view.hover && cellAt(view.hover)) ?? view.chosen;
  source.onDraw?.(frame, read);

  for (const tile of frame.tiles(frame.depth)) drawTile(frame, tile);
  if (hasMarks()) drawMarks(frame);
  if (dotDiameter(frame.depth)) drawDots(frame);
  showReadout(frame, read);
  waitingSince = frame.waiting.length ? (waitingSince ?? performance.now()) : null;
  const isLate = frame.waiting.length > 0 && performance.now() - waitingSince >= GRACE_MS;
  if (isLate || frame.hasFailed) hatch(frame, frame.waiting);
  if (read && view.zoom >= MARK_ZOOM) outline(frame, read, 0);
  if (view.chosen) outline(frame, view.chosen, 14);
  showRulers(frame);
  showLegend(frame.depth);
  showNotice(frame, isLate);
  updateLink();

  clearTimeout(wakeTimer);
  if (frame.hasFailed) wakeTimer = setTimeout(redraw, RETRY_MS / 2);
  else if (frame.waiting.length && !isLate) wakeTimer = setTimeout(redraw, GRACE_MS);
}

function drawTile(frame, { column, row, box }) {
  const { depth } = frame;
  const entry = picture(depth, column, row);
  // A picture in an earlier legend's colours is only a placeholder.
  const isCurrent = entry.value && entry.value.colourKey === source.level(depth)?.colourKey;
  const [from, to] = isCurrent ? computedRows(entry.value, depth, row) : [box[1][0], box[1][0]];
  if (to - from < box[1][1] - box[1][0]) {
    frame.waiting.push([box[0], from > box[1][0] ? [box[1][0], from] : [to, box[1][1]]]);
    frame.hasFailed ||= "failedAt" in entry;
    pen.fillStyle = "#d9d9de";
    pen.fillRect(...frame.rect(box));
    const coarser = (up) => [depth + up, Math.floor(column / 2 ** up), Math.floor(row / 2 ** up)];
    const placeholder = numbers(1, grid.depths - depth).map(coarser).find((tile) => pictures.get(tileKey(...tile))?.value);
    if (placeholder) drawPicture(frame, placeholder, box);
  }
  if (entry.value) drawPicture(frame, [depth, column, row], box);
}

/** The [first, end) rows of cells that a picture has. Rows are computed from the minimum y. */
function computedRows({ image, rows = image.height }, depth, row) {
  const pixels = grid.isYUpward ? [image.height - rows, image.height] : [0, rows];
  return pixels.map((at) => Math.min((row * grid.tileSide + at) * 2 ** depth, grid.size[1]));
}

/** Draws the part of a tile's picture that lies in a box. */
function drawPicture(frame, [depth, ...tile], [columns, rows]) {
  const { value } = pictures.get(tileKey(depth, ...tile));
  const [from, to] = computedRows(value, depth, tile[1]);
  const box = [columns, [Math.max(rows[0], from), Math.min(rows[1], to)]];
  if (box[1][0] >= box[1][1]) return;
  const [[x, width], [y, height]] = box.map(([from, to], a) => [
    from / 2 ** depth - tile[a] * grid.tileSide,
    (to - from) / 2 ** depth,
  ]);
  // A coarser picture is blurred, so that its pixels do not pass for cells.
  pen.imageSmoothingEnabled = depth > frame.depth || view.zoom * devicePixelRatio * 2 ** depth < 2;
  pen.drawImage(value.image, x, y, width, height, ...frame.rect(box));
}

/** Clips drawing to the boxes until `pen.restore()`. */
function clipTo(frame, boxes) {
  pen.save();
  pen.beginPath();
  for (const box of boxes) pen.rect(...frame.rect(box));
  pen.clip();
}

function hatch(frame, boxes) {
  const pitch = Math.round(12 * devicePixelRatio);
  clipTo(frame, boxes);
  pen.fillStyle = "#f1f1f399";
  pen.fillRect(0, 0, map.width, map.height);
  pen.beginPath();
  for (let x = 0; x < map.width + map.height; x += pitch) {
    pen.moveTo(x, 0);
    pen.lineTo(x - map.height, map.height);
  }
  Object.assign(pen, { strokeStyle: "#77778099", lineWidth: devicePixelRatio });
  pen.stroke();
  pen.restore();
}

/** Outlines a cell, at least `minSide` pixels wide. */
function outline(frame, cell, minSide) {
  const [x, y, width, height] = frame.rect(cell.map((at) => [at, at + 1]));
  const extra = Math.max(minSide * devicePixelRatio - width, 0) / 2;
  for (const [strokeStyle, thickness] of minSide ? [["#fff", 5], ["#e6006e", 2.5]] : [["#000", 3], ["#fff", 1.5]]) {
    Object.assign(pen, { strokeStyle, lineWidth: thickness * devicePixelRatio });
    pen.strokeRect(x - extra, y - extra, width + 2 * extra, height + 2 * extra);
  }
}
