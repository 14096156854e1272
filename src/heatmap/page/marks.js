
// What a close view draws on its cells, as the figure does: digits, mines, points and unit squares.

/** The minimum pixels per cell for marks, and the minimum legible text size. */
const MARK_ZOOM = 6;
const MIN_TEXT = 9;

const hasMarks = () => view.zoom >= MARK_ZOOM;

/** Formats a value. A fraction gets enough digits not to round to 0 or 1. */
function cellLabel(value) {
  if (grid.isWhole || value === 0 || value === 1) return String(value);
  if (value < 0.001) return value.toExponential(1);
  if (value < 0.1) return value.toPrecision(2);
  return value.toFixed(Math.max(3, Math.ceil(-Math.log10(1 - value))));
}

/** Returns a reusable canvas of `side` device pixels. `paint` draws with the origin at its centre. */
function stamp(side, paint) {
  const canvas = Object.assign(document.createElement("canvas"), { width: Math.ceil(side), height: Math.ceil(side) });
  const pen = canvas.getContext("2d");
  pen.translate(canvas.width / 2, canvas.height / 2);
  paint(pen);
  return canvas;
}

function disc(pen, radius, fillStyle) {
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle }).fill();
}

/** Black with a light rim, so that it shows on any colour. */
function mineStamp(side, hasSpikes) {
  return stamp(side, (pen) => {
    for (const [colour, rim] of [["#fff", Math.max(side / 45, 0.7)], ["#000", 0]]) {
      disc(pen, side * (hasSpikes ? 0.32 : 0.25) + rim, colour);
      Object.assign(pen, { strokeStyle: colour, lineCap: "round", lineWidth: side * 0.08 + 2 * rim });
      pen.beginPath();
      for (let turn = 0; hasSpikes && turn < 4; turn++) {
        pen.rotate(Math.PI / 4);
        pen.moveTo(-0.385 * side, 0);
        pen.lineTo(0.385 * side, 0);
      }
      pen.stroke();
    }
  });
}

/** A set cell that is not a mine gets a small dot, which does not hide its colour. */
function setCellStamp(radius) {
  const outer = radius + Math.max(radius / 4, 0.6);
  return stamp(2 * outer + 2, (pen) => {
    disc(pen, outer, "#fff");
    disc(pen, radius, "#000");
  });
}

/** With a dark rim, so that a light dot shows on white. */
function dotStamp(radius, colour) {
  return stamp(2 * radius + 2, (pen) => {
    disc(pen, radius, css(colour.map((channel) => channel * 0.55)));
    disc(pen, radius - Math.max(radius / 12, 0.8), css(colour));
  });
}

function fillSquare(pen, x, y, width, height, stroke) {
  Object.assign(pen, { fillStyle: "#427ab5" }).fillRect(x, y, width + stroke, height + stroke);
  Object.assign(pen, { fillStyle: "#c6dbef" }).fillRect(x + stroke, y + stroke, width - stroke, height - stroke);
}

function drawMarks(frame) {
  // A square extends past its anchor cell, so visit a margin of one cell.
  const spans = AXES.map((a) => frame.span(a, 1)).map(([from, to], a) => [Math.max(from - 1, 0), Math.min(to + 1, grid.size[a])]);
  const loaded = [];
  for (const { column, row, box } of frame.tiles(0)) {
    const entry = exactTile(column, row);
    const shown = box.map(([from, to], a) => [Math.max(from, spans[a][0]), Math.min(to, spans[a][1])]);
    if (entry.value) loaded.push({ tile: entry.value, box, shown });
    else frame.waiting.push(shown);
    frame.hasFailed ||= "failedAt" in entry;
  }
  const eachCell = (visit) => {
    for (const { tile, box, shown } of loaded) {
      for (let row = shown[1][0]; row < shown[1][1]; row++) {
        for (let column = shown[0][0]; column < shown[0][1]; column++) {
          const [x, y] = [column - box[0][0], row - box[1][0]];
          visit(column, row, tile.values[y * tile.width + x], tile.isSet(x, y), tile.isAnchor(x, y));
        }
      }
    }
  };
  const ink = {
    eachCell,
    boxes: loaded.map(({ shown }) => shown),
    put: (canvas, column, row) =>
      pen.drawImage(canvas, frame.pixel(0, column + 0.5) - (canvas.width >> 1), frame.pixel(1, row + 0.5) - (canvas.height >> 1)),
    /** Returns a function that writes text of this size in a cell. */
    writer(size) {
      Object.assign(pen, { font: `${size * devicePixelRatio}px system-ui, sans-serif`, textAlign: "center" });
      const drop = pen.measureText("0").actualBoundingBoxAscent / 2;
      return (text, column, row, isBlack, room) => {
        pen.fillStyle = isBlack ? "#000" : "#fff";
        pen.fillText(text, frame.pixel(0, column + 0.5), frame.pixel(1, row + 0.5) + drop, room * view.zoom * devicePixelRatio);
      };
    },
  };
  (grid.pointColours ? drawSquares : drawCounts)(frame, ink);
}

/** Lines along each box's rows and columns, `offset` into their cells. */
function drawLattice(frame, boxes, offset, thickness, fillStyle) {
  pen.fillStyle = fillStyle;
  for (const box of boxes) {
    const [x, y, width, height] = frame.rect(box);
    for (const column of numbers(...box[0])) pen.fillRect(frame.pixel(0, column + offset) - (thickness >> 1), y, thickness, height);
    for (const row of numbers(...box[1])) pen.fillRect(x, frame.pixel(1, row + offset) - (thickness >> 1), width, thickness);
  }
}

function drawCounts(frame, { eachCell, boxes, put, writer }) {
  const characters = grid.isWhole ? String(grid.largest).length : 5;
  const size = view.zoom * Math.min(0.45, 1.05 / characters);
  const inks = size >= MIN_TEXT && source.level(0)?.inks;
  if (inks) drawLattice(frame, boxes, 0, 1, "#fff5");
  const side = view.zoom * devicePixelRatio;
  const mark = grid.isMinefield ? mineStamp(side, Boolean(inks)) : setCellStamp(Math.max(side * (inks ? 0.07 : 0.14), 1));
  const offset = inks && !grid.isMinefield ? 0.32 : 0;
  const write = writer(size);
  const skipsBlanks = grid.showsSetCells || source.level(0)?.isGame;
  eachCell((column, row, value, isSet) => {
    const isMine = isSet && grid.isMinefield;
    if (isMine || (isSet && !grid.showsSetCells)) put(mark, column - offset, row - offset);
    if (!inks || Number.isNaN(value) || (skipsBlanks && (isMine || value === 0))) return;
    const [, isBlack] = inks.findLast(([from]) => from <= value) ?? inks[0];
    write(cellLabel(value), column, row, isBlack && !isMine, isMine ? 0.62 : 0.9);
  });
}

function drawSquares(frame, { eachCell, boxes, put, writer }) {
  const side = view.zoom * devicePixelRatio;
  const stroke = Math.max(Math.round(side / 32), 1);
  clipTo(frame, boxes);
  Object.assign(pen, { fillStyle: "#fff" }).fill();
  drawLattice(frame, boxes, 0.5, stroke, "#e8e8e8");
  eachCell((column, row, _value, _isSet, isAnchor) => {
    if (!isAnchor) return;
    const top = grid.isYUpward ? row - 0.5 : row + 0.5;
    const [x, y, width, height] = frame.rect([[column + 0.5, column + 1.5], [top, top + 1]]);
    fillSquare(pen, x - (stroke >> 1), y - (stroke >> 1), width, height, stroke);
  });
  const dots = grid.pointColours.map((colour, corners) => dotStamp(Math.max(side * (corners ? 0.26 : 0.15), 1.5), colour));
  const isLight = grid.pointColours.map(([red, green, blue]) => 0.2126 * red + 0.7152 * green + 0.0722 * blue > 118);
  const write = writer(view.zoom * 0.3);
  eachCell((column, row, corners, isSet) => {
    if (isSet) put(dots[corners], column, row);
    if (corners && view.zoom * 0.3 >= MIN_TEXT) write(corners, column, row, isLight[corners], 1);
  });
  pen.restore();
}

/** The diameter on screen to which a nearly empty level's nonzero pixels are enlarged, or 0. */
function dotDiameter(depth) {
  const pixel = view.zoom * 2 ** depth;
  const [least, greatest] = grid.dotDiameters;
  const diameter = Math.min((source.level(depth)?.dots?.room ?? 0) * pixel, greatest);
  return !hasMarks() && diameter >= least && diameter >= 2 * pixel ? diameter : 0;
}

function drawDots(frame) {
  const radius = (dotDiameter(frame.depth) * devicePixelRatio) / 2;
  for (const [colour, pixels] of source.level(frame.depth).dots.groups) {
    pen.beginPath();
    for (const pixel of pixels) {
      const [x, y] = pixel.map((at, a) => frame.pixel(a, Math.min((at + 0.5) * 2 ** frame.depth, grid.size[a])));
      if (Math.min(x, y, map.width - x, map.height - y) < -radius) continue;
      pen.moveTo(x + radius, y);
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    Object.assign(pen, { fillStyle: css(colour) }).fill();
  }
}
