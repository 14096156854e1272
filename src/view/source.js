
// Loads tiles from the viewer's server, and keeps the server informed of what is on screen.

const PAGE = Math.floor(Math.random() * 2 ** 48);
/** The choices that change a tile's values. The others change only its colours. */
const SPEC = ["job", "radius", "shape", "reduce"];
/** The server answers twice a second, so this much silence is reported. */
const SILENCE_MS = 4000;
const controls = byId("controls").elements;
const dialog = document.querySelector("dialog");

/** The value of each control as text, keyed by its name in the address. */
let choices = { ...settings.defaults };
/** What is on screen, as the fields of a request. */
let viewport = null;
/** The server's last report on these choices, with the `choices` and `depth` that were asked for. */
let report = null;
let error = null;
let isRetryRequested = false;
/** The colours of each level that has been seen with these choices. */
const levels = new Map();

const fieldsOf = (names) => names.map((name) => `${name}=${encodeURIComponent(choices[name]).replace("%3A", ":")}`);
const specQuery = () => fieldsOf(SPEC).join("&");
const choicesQuery = () => fieldsOf(Object.keys(choices)).join("&");
const percent = (share) => `${Math.floor(100 * share)}%`;
const duration = (seconds) => (seconds < 1 ? `${Math.max(Math.round(1000 * seconds), 1)} ms` : `${seconds.toFixed(1)} s`);

/** Aborts the long poll, or the pause after an error. */
let interrupt = () => {};

async function poll() {
  let answered = null;
  for (;;) {
    const asked = { choices: choicesQuery(), ...viewport };
    const query = `page=${PAGE}&${asked.choices}&${asked.fields}`;
    // A new query is answered promptly; a repeated one waits for a change.
    const waits = query === answered && report && !isRetryRequested;
    const waiting = new AbortController();
    interrupt = () => waits && waiting.abort();
    const rest = waits ? `since=${report.version}` : `retry=${isRetryRequested}`;
    answered = null;
    isRetryRequested = false;
    const silence = setTimeout(showError, SILENCE_MS, "The viewer does not answer. Is it suspended?");
    try {
      const response = await fetch(`show?${query}&${rest}`, { signal: waiting.signal });
      const answer = await (response.ok ? response.json() : response.text());
      if (asked.choices !== choicesQuery()) continue;
      if (response.ok) {
        applyReport({ ...answer, ...asked });
        answered = query;
      } else showError(answer);
    } catch {
      if (waiting.signal.aborted) continue;
      showError("The viewer has stopped. Start it again, and open its new address.");
    } finally {
      clearTimeout(silence);
    }
    if (!answered) await new Promise((resolve) => setTimeout((interrupt = resolve), RETRY_MS));
  }
}

function showError(text) {
  error = text;
  showCommand();
  redraw();
}

function applyReport(next) {
  const hasChanged = error !== next.error || JSON.stringify(next) !== JSON.stringify(report);
  if (!report) {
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
  showCommand();
  redraw();
}

/** Drops what belongs to the earlier choices at once, since the server may never answer. */
function setChoices(next) {
  const before = { spec: specQuery(), choices: choicesQuery() };
  choices = next;
  controls.radius.disabled = controls.shape.disabled = choices.job === "squares" || settings.isDrawn;
  if (choicesQuery() === before.choices) return;
  if (specQuery() !== before.spec) {
    pictures.clear();
    exactTiles.clear();
  }
  levels.clear();
  report = null;
  setText("status", "…");
  interrupt();
  redraw();
}

function showChoices() {
  for (const name of Object.keys(choices)) if (name !== "range") controls[name].value = choices[name];
  [controls.low.value, controls.high.value = ""] = choices.range.split(":");
}

/** The server checks the values, so that what the controls say is always what was asked for. */
function readChoices() {
  const text = (name) => controls[name].value.trim();
  const range = text("low") || text("high") ? `${text("low")}:${text("high")}` : "";
  setChoices(Object.fromEntries(Object.keys(choices).map((name) => [name, name === "range" ? range : text(name)])));
}

/** The flags for the cells on screen, with as many to a pixel as the screen has. */
function figureFlags() {
  const block = 2 ** report.depth;
  const spans = AXES.map((a) => newFrame().span(a, block).map((at) => Math.min(at * block, grid.size[a])));
  const corner = spans.map(([from, to], a) => inCells.at(a, a === 1 && grid.isYUpward ? to - 1 : from));
  const size = spans.map(([from, to]) => to - from);
  const region = String(size) === String(grid.size) ? "" : ` --region ${corner},${size}`;
  const pixels = Math.ceil(Math.max(...size) / block);
  return block === 1 && pixels <= settings.figureSize ? region : `${region} --heatmap-size ${pixels}`;
}

function showCommand() {
  if (!dialog.open) return;
  // The command holds the screen's colour range, so it waits for that.
  const isReady = Boolean(report?.colours);
  const command = isReady ? `${report.command}${figureFlags()} --heatmap view.png` : (error ?? "…");
  byId("copy").disabled = !isReady;
  if (byId("command").textContent === command) return;
  // One span per word, so that no line breaks between a flag's dashes.
  byId("command").replaceChildren(...command.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word))));
  setText("copy", "Copy");
}

for (const [name, words] of Object.entries(settings.choices)) controls[name].append(...words.map((word) => new Option(word)));
byId("controls").onchange = readChoices;
byId("controls").onsubmit = (event) => event.preventDefault();
byId("open-command").onclick = () => {
  // A tap does not end the editing of a field, so its change event has not come.
  readChoices();
  dialog.showModal();
  showCommand();
};
byId("copy").onclick = () =>
  navigator.clipboard.writeText(byId("command").textContent).then(
    () => setText("copy", "Copied"),
    () => getSelection().selectAllChildren(byId("command")),
  );
document.querySelector("header").append(byId("open-controls"));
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
    setChoices(Object.fromEntries(Object.entries(settings.defaults).map(([name, text]) => [name, fields.get(name) ?? text])));
    showChoices();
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
