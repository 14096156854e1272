
// The input's coordinates, as the rulers, the read-out, the go-to box and the address use them. A
// place is [column, row] in cells from the picture's top left.

const AXES = [0, 1];
const ORIGIN = grid.origin.map(BigInt);

const grouped = (number, maximumFractionDigits = 3) => number.toLocaleString("en-US", { maximumFractionDigits }).replace("-", "−");

/** Converts between a distance from the picture's top left and one from the grid's first cell. */
const flipped = (axis, at) => (axis === 1 && grid.isYUpward ? grid.size[1] - at : at);

/** Returns a field of the address as two numbers in text, or undefined. */
function pair(field) {
  const numbers = field?.split(",").map((number) => number.trim());
  return numbers?.length === 2 && numbers.every((number) => number && Number.isFinite(Number(number))) ? numbers : undefined;
}

/** Returns a number's text as a BigInt, or null unless it is exactly whole. */
function whole(text) {
  if (/^-?\d+$/.test(text)) return BigInt(text);
  return Number.isSafeInteger(Number(text)) ? BigInt(Number(text)) : null;
}

/**
 * Whole numbers, one for each cell. They are BigInts, to keep all 64 bits.
 *   label(axis, cell): the coordinate of a cell's middle, for reading
 *   cellAt(numbers): the cell at two numbers in text, which may be outside the grid; or null
 *   hint(): what to type
 *   ticks(axis, [from, to], room): [place, label] for each tick, at least room(label) cells apart
 *   centreFields(place), markField(cell): the address's fields
 *   readCentre(fields), readMark(fields): their values; NaN and null if they are absent
 */
const inCells = {
  names: grid.isYUpward ? ["x", "y"] : ["column", "row"],
  at: (axis, cell) => ORIGIN[axis] + BigInt(Math.floor(flipped(axis, cell + 0.5))),
  label: (axis, cell) => grouped(inCells.at(axis, cell)),

  cellAt(numbers) {
    const found = numbers?.map(whole);
    if (!found || found.includes(null)) return null;
    return found.map((number, a) => Math.floor(flipped(a, Number(number - ORIGIN[a]) + 0.5)));
  },

  hint() {
    const limits = AXES.map((a) => `${this.names[a]} from ${grouped(ORIGIN[a])} to ${grouped(ORIGIN[a] + BigInt(grid.size[a] - 1))}`);
    return `Give two whole numbers: ${limits.join(", and ")}.`;
  },

  ticks(axis, [from, to], room) {
    const [low, high] = [from, to - 1].map((cell) => this.at(axis, cell)).sort((a, b) => Number(a - b));
    const apart = Math.max(room(grouped(low)), room(grouped(high)));
    let step = 1n;
    while (Number(step) < apart) step = String(step)[0] === "2" ? (step * 5n) / 2n : step * 2n;
    const ticks = [];
    for (let tick = low + ((step - (low % step)) % step); tick <= high; tick += step) {
      ticks.push([flipped(axis, Number(tick - ORIGIN[axis]) + 0.5), grouped(tick)]);
    }
    return ticks;
  },

  centreFields: (place) =>
    place.map((at, a) => {
      const offset = flipped(a, at) - 0.5;
      const whole = Math.floor(offset);
      const thousandths = (ORIGIN[a] + BigInt(whole)) * 1000n + BigInt(Math.round((offset - whole) * 1000));
      const digits = String(thousandths).replace("-", "").padStart(4, "0");
      const number = `${digits.slice(0, -3)}.${digits.slice(-3)}`.replace(/\.?0*$/, "");
      return `${"xy"[a]}=${thousandths < 0n ? "-" : ""}${number}`;
    }),
  markField: (cell) => `cell=${cell.map((at, a) => inCells.at(a, at))}`,

  readCentre: (fields) =>
    ["x", "y"].map((name, a) => {
      const [, whole, decimals = ""] = /^(-?\d+)(?:\.(\d*))?$/.exec(fields.get(name)) ?? [];
      if (!whole) return NaN;
      const thousandths = BigInt(whole + decimals.padEnd(3, "0").slice(0, 3)) - ORIGIN[a] * 1000n;
      return flipped(a, Number(thousandths / 1000n) + Number(thousandths % 1000n) / 1000 + 0.5);
    }),
  readMark: (fields) => inCells.cellAt(pair(fields.get("cell"))),
};

/** The same for a map's own coordinates, or those of points with a cell size. */
function onMap({ names, corner, step }) {
  const at = (axis, place) => corner[axis] + step[axis] * flipped(axis, place);
  const placeOf = (axis, value) => flipped(axis, (value - corner[axis]) / step[axis]);
  const placeAt = (numbers) => numbers?.map((number, a) => placeOf(a, Number(number)));
  /** Returns the decimals that tell apart two coordinates this far from each other. */
  const decimals = (distance) => Math.min(Math.max(Math.ceil(-Math.log10(Math.abs(distance)) - 1e-9), 0), 20);
  // Adding 0 turns −0 into 0.
  const rounded = (value, distance) => Number(value.toFixed(decimals(distance))) + 0;
  const shown = (value, distance) => grouped(rounded(value, distance), decimals(distance));
  const field = (place) => place.map((along, a) => rounded(at(a, along), step[a] / 1000)).join();
  const ends = (axis, places) => places.map((place) => at(axis, place)).sort((a, b) => a - b);
  return {
    names,
    label: (axis, cell) => shown(at(axis, cell + 0.5), step[axis] / 100),

    // A point on a boundary belongs to the later cell, as with `--at`.
    cellAt: (numbers) => placeAt(numbers)?.map((place, a) => Math.floor(flipped(a, Math.floor(flipped(a, place) + 1e-7) + 0.5))) ?? null,

    hint() {
      const limits = (a) => ends(a, [0, grid.size[a]]).map((end) => shown(end, step[a] / 100)).join(" to ");
      return `Give two numbers: ${AXES.map((a) => `${names[a]} from ${limits(a)}`).join(", and ")}.`;
    },

    ticks(axis, span, room) {
      const [low, high] = ends(axis, span);
      const cell = Math.abs(step[axis]);
      const fits = (apart) => [low, high].every((end) => apart >= cell * room(shown(end, apart) + "0"));
      let power = 10 ** Math.floor(Math.log10(cell));
      while (!fits(5 * power)) power *= 10;
      const apart = [power, 2 * power, 5 * power].find(fits);
      const first = Math.ceil(low / apart);
      const values = Array.from({ length: Math.floor(high / apart) - first + 1 }, (_, index) => (first + index) * apart);
      return values.map((value) => [placeOf(axis, value), shown(value, apart)]);
    },

    centreFields: (place) => [`at=${field(place)}`],
    markField: (cell) => `mark=${field(cell.map((along) => along + 0.5))}`,
    readCentre: (fields) => placeAt(pair(fields.get("at"))) ?? inCells.readCentre(fields),
    readMark(fields) {
      return this.cellAt(pair(fields.get("mark"))) ?? inCells.readMark(fields);
    },
  };
}

const coordinates = grid.map ? onMap(grid.map) : inCells;
