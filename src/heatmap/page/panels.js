
// The header, the read-out, the legend and the notice.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves equal text alone, so that a screen reader does not repeat it. */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function showHeader() {
  document.title = `${grid.title}: ${grid.name}`;
  setText("title", grid.title);
  setText("name", grid.subtitle ?? grid.name);
  setText("facts", grid.subtitle === null ? grid.facts.map((fact) => ` · ${fact}`).join("") : "");
  document.body.classList.toggle("classes", grid.hasClasses);
  // A narrow window truncates these lines, so add tooltips.
  for (const line of document.querySelectorAll("hgroup > *")) line.title = line.textContent;
}

/** The shortest decimal that stands for the same 32-bit float. */
function shortest(value) {
  let digits = 1;
  while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

function showReadout(frame, cell) {
  if (!cell) return setText("readout", "");
  const entry = exactTile(...cell.map((at) => Math.floor(at / grid.tileSide)));
  frame.hasFailed ||= "failedAt" in entry;
  let shown = "failedAt" in entry ? "not loaded" : "…";
  if (entry.value) {
    const [x, y] = cell.map((at) => at % grid.tileSide);
    const value = entry.value.values[y * entry.value.width + x];
    const isSet = entry.value.isSet(x, y);
    if (Number.isNaN(value)) shown = isSet ? "no data" : grid.noValue;
    else shown = grid.isWhole ? grouped(value) : shortest(value);
    if (isSet) shown += ` · ${grid.mark}`;
  }
  const [x, y] = AXES.map((a) => `${coordinates.names[a]} ${coordinates.label(a, cell[a])}`);
  setText("readout", `${x}, ${y}: ${shown}`);
}

let shownLegend;

function showLegend(depth) {
  const level = source.level(depth);
  const hasDots = dotDiameter(depth) > 0;
  const state = JSON.stringify([level?.legend, level?.shades, depth, hasMarks(), hasDots, grid.pointColours, innerWidth]);
  if (state === shownLegend) return;
  shownLegend = state;
  if (!level) return byId("legend").replaceChildren();

  const { heading, bar, swatches } = level.legend;
  const remark = (text) => (text ? [element("div", { className: "remark" }, text)] : []);
  const entry = (symbol, text) => element("div", { className: "swatch" }, symbol, text);
  const side = 20 * devicePixelRatio;
  let steps = [];
  let marks = [];
  if (hasMarks() && grid.pointColours) {
    steps = grid.pointColours.map((colour, corners) => entry(dotStamp(side / 2, colour), corners)).reverse();
    marks = [entry(stamp(side, (pen) => fillSquare(pen, -side / 2, -side / 2, side - 1, side - 1, 1)), "unit square")];
  } else {
    if (bar) steps = [...remark(bar.above), colourBar(bar, level.shades), ...remark(bar.below)];
    steps.push(...swatches.map(([colour, text]) => entry(element("i", { style: `background: ${css(colour)}` }), text)));
    if (hasMarks() && (grid.isMinefield || !grid.showsSetCells)) marks = [entry(grid.isMinefield ? mineStamp(side, true) : stamp(side, (pen) => disc(pen, side / 5, "#000")), grid.mark)];
  }
  byId("legend").replaceChildren(
    element("h2", {}, heading),
    ...remark(depth && `of ${grouped(2 ** depth)} × ${grouped(2 ** depth)} cells`),
    ...remark(hasDots && grid.dotRemark),
    element("div", { className: "keys" }, element("div", { className: "steps" }, ...steps), ...marks),
  );

  // On a phone the bar is horizontal, and labels may overlap.
  let taken = -Infinity;
  for (const label of byId("legend").querySelectorAll(".bar span")) {
    const { left, right } = label.getBoundingClientRect();
    if (left < taken + 6) label.className = "crowded";
    else taken = right;
  }
}

function colourBar({ ticks }, shades) {
  const labels = ticks.map(([position, text]) => element("span", { style: `--at: ${100 * position}%` }, text));
  return element("div", { className: "bar", style: `--shades: ${shades.map(css)}` }, ...labels);
}

function showNotice(frame, isLate) {
  const hatched = frame.waiting.length ? " Hatched parts are not exact." : "";
  const failure = source.failure?.() ?? (frame.hasFailed ? `Some tiles could not be loaded.${hatched}` : null);
  setText("notice-text", failure ?? (isLate ? (source.progress?.() ?? "Loading…") : ""));
  byId("notice").hidden = !failure && !isLate;
  byId("notice").className = failure ? "failed" : "";
  byId("retry").hidden = !failure;
}
