
// Loads tiles from the viewer's server, and keeps the server informed of what is on screen.

const PAGE = Math.floor(Math.random() * 2 ** 48);
/** The choices that change a tile's values. The others change only its colours. */
const SPEC = ["job", "radius", "shape", "reduce"];
const controls = byId("controls").elements;

/** The value of each control as text, keyed by its name in the address. */
let choices = { ...settings.defaults };
/** What is on screen, as the fields of a request. */
let viewport = null;
/** The server's last report, with the `spec`, `choices` and `depth` that it was asked about. */
let report = null;
let error = null;
let isRetryRequested = false;
/** The colours of each level that has been seen with these choices. */
const levels = new Map();

const fieldsOf = (names) => names.map((name) => `${name}=${encodeURIComponent(choices[name]).replace("%3A", ":")}`);
const percent = (share) => `${Math.floor(100 * share)}%`;
const duration = (seconds) => (seconds < 1 ? `${Math.max(Math.round(1000 * seconds), 1)} ms` : `${seconds.toFixed(1)} s`);

/** Aborts the long poll, or the pause after an error. */
let interrupt = () => {};

async function poll() {
  let answered = null;
  for (;;) {
    const asked = { spec: fieldsOf(SPEC).join("&"), choices: fieldsOf(Object.keys(choices)).join("&"), ...viewport };
    const query = `page=${PAGE}&${asked.choices}&${asked.fields}`;
    // A new query is answered promptly; a repeated one waits for a change.
    const waits = query === answered && !isRetryRequested;
    const waiting = new AbortController();
    interrupt = () => waits && waiting.abort();
    const rest = waits ? `since=${report.version}` : `retry=${isRetryRequested}`;
    answered = null;
    isRetryRequested = false;
    try {
      const response = await fetch(`show?${query}&${rest}`, { signal: waiting.signal });
      if (response.ok) {
        applyReport({ ...(await response.json()), ...asked });
        answered = query;
      } else error = await response.text();
    } catch {
      if (waiting.signal.aborted) continue;
      error = "The viewer has stopped. Start it again, and open its new address.";
    }
    if (answered) continue;
    redraw();
    await new Promise((resolve) => setTimeout((interrupt = resolve), RETRY_MS));
  }
}

function applyReport(next) {
  const hasChanged = error !== next.error || JSON.stringify(next) !== JSON.stringify(report);
  if (next.spec !== report?.spec) {
    pictures.clear();
    exactTiles.clear();
  }
  if (next.choices !== report?.choices) {
    levels.clear();
    Object.assign(grid, next.about);
    showHeader();
  }
  if (next.colours) levels.set(next.depth, { ...next.colours[0], colourKey: `${next.choices}&${next.colours[1]}` });
  report = next;
  error = next.error;
  const parts = [];
  if (next.overview < 1) parts.push(`overview ${percent(next.overview)}`);
  if (next.screen === 1 && next.devices.length) parts.push(`${duration(next.seconds)} on ${next.devices.join(" and ")}`);
  setText("status", parts.join(" · ") || "…");
  if (!hasChanged) return;
  // Loading need not wait for the next drawing.
  for (const key of Object.keys(next.rows)) picture(next.depth, ...key.split("_"));
  redraw();
}

function showChoices() {
  for (const name of Object.keys(choices)) if (name !== "range") controls[name].value = choices[name];
  [controls.low.value, controls.high.value = ""] = choices.range.split(":");
  controls.radius.disabled = controls.shape.disabled = choices.job === "squares" || settings.isDrawn;
}

function readChoices() {
  const { low, high } = controls;
  // Half a range waits for its other half.
  if (!byId("controls").reportValidity()) return;
  for (const name of Object.keys(choices)) if (name !== "range") choices[name] = controls[name].value;
  if (Boolean(low.value) === Boolean(high.value)) choices.range = low.value && `${low.value}:${high.value}`;
  controls.radius.disabled = controls.shape.disabled = choices.job === "squares" || settings.isDrawn;
  interrupt();
  redraw();
}

function showCommand() {
  const spans = AXES.map((a) => newFrame().span(a, 1));
  const corner = spans.map(([from, to], a) => inCells.at(a, a === 1 && grid.isYUpward ? to - 1 : from));
  const size = spans.map(([from, to]) => to - from);
  const region = String(size) === String(grid.size) ? "" : ` --region ${corner},${size}`;
  const command = report ? `${report.command}${region} --heatmap view.png` : (error ?? "");
  // One span per word, so that no line breaks between a flag's dashes.
  byId("command").replaceChildren(...command.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word))));
  setText("copy", "Copy");
  document.querySelector("dialog").showModal();
}

for (const [name, words] of Object.entries(settings.choices)) controls[name].append(...words.map((word) => new Option(word)));
byId("controls").onchange = readChoices;
byId("controls").onsubmit = (event) => event.preventDefault();
byId("open-command").onclick = showCommand;
byId("copy").onclick = () =>
  navigator.clipboard.writeText(byId("command").textContent).then(
    () => setText("copy", "Copied"),
    () => getSelection().selectAllChildren(byId("command")),
  );
document.querySelector("nav").append(byId("open-controls"));
byId("open-controls").onclick = ({ target }) => (target.ariaExpanded = target.ariaExpanded !== "true");
addEventListener("pagehide", () => fetch(`close?page=${PAGE}`, { keepalive: true }).catch(() => {}));
setText("status", "…");

start({
  onDraw(frame, cell) {
    // The whole grid in finer detail than the overview would take a second pass over it.
    if (view.isFitted) frame.depth = Math.max(frame.depth, settings.overviewDepth);
    while (frame.tiles(frame.depth).length > settings.maxTiles) frame.depth++;
    const tiles = frame.tiles(frame.depth);
    const [first, last] = [tiles[0], tiles.at(-1)].map(({ column, row }) => [frame.depth, column, row]);
    const readout = cell ? [0, ...cell.map((at) => Math.floor(at / grid.tileSide))] : "";
    const earlier = viewport;
    viewport = { depth: frame.depth, fields: `first=${first}&last=${last}&readout=${readout}` };
    if (!earlier) poll();
    else if (viewport.fields !== earlier.fields) interrupt();
  },
  picture(depth, column, row) {
    const rows = report?.depth === depth && report.rows[`${column}_${row}`];
    const colourKey = levels.get(depth)?.colourKey;
    if (rows && colourKey) return { url: `picture?${colourKey}&tile=${depth},${column},${row}&rows=${rows}`, rows, colourKey };
  },
  cells(column, row) {
    if (!report?.exact.includes(`${column}_${row}`)) return undefined;
    return fetch(`cells?${report.choices}&tile=0,${column},${row}`).then((response) => response.json());
  },
  level: (depth) => levels.get(depth),
  link: () => fieldsOf(Object.keys(choices).filter((name) => choices[name] !== settings.defaults[name]).sort()),
  follow(fields) {
    choices = Object.fromEntries(Object.entries(settings.defaults).map(([name, text]) => [name, fields.get(name) ?? text]));
    showChoices();
    interrupt();
  },
  progress() {
    if (!report) return undefined;
    if (report.reading !== null) return `Reading the input… ${percent(report.reading)}`;
    return report.screen < 1 ? `Computing the hatched part… ${percent(report.screen)}` : undefined;
  },
  failure: () => error,
  retry() {
    isRetryRequested = true;
    interrupt();
  },
});
