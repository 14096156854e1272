
// The go-to box. It takes two numbers, with or without their axes' names, and the read-out's text.

/** A word, a colon, or a number whose thousands may be grouped. */
const TOKEN = /-?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|\p{L}+|:/gu;

/** Returns the coordinates and the axis that a word names, such as `row` or `lat`; or undefined. */
function axisNamed(word) {
  const systems = [[coordinates, coordinates.names], [coordinates, ["x", "y"]], [inCells, ["column", "row"]]];
  for (const [system, names] of systems) {
    const axis = names.findIndex((name) => name === word || (word.length >= 3 && name.startsWith(word)));
    if (axis >= 0) return { system, axis };
  }
}

/** Returns the cell that the text names, or a message. */
function parseTyped(text) {
  const found = [];
  let named;
  for (const token of text.toLowerCase().replaceAll("−", "-").match(TOKEN) ?? []) {
    // The read-out goes on with the cell's value.
    if (token === ":" && found.length === 2) break;
    if (/\d/.test(token)) {
      found.push({ token, ...named });
      named = undefined;
    } else if (token !== ":") {
      named = named ? undefined : axisNamed(token);
      if (!named) return coordinates.hint();
    }
  }
  if (found.length === 1 && found[0].token.includes(",")) {
    return `${found[0].token} reads as one number. Put a space between ${coordinates.names.join(" and ")}.`;
  }
  if (found.length !== 2 || named) return coordinates.hint();
  const [x, y] = found[0].axis === 1 || found[1].axis === 0 ? found.reverse() : found;
  const system = x.system ?? y.system ?? coordinates;
  const isConsistent = x.axis !== 1 && y.axis !== 0 && (y.system ?? system) === system;
  const cell = isConsistent && system.cellAt([x, y].map(({ token }) => token.replaceAll(",", "")));
  return (cell && inGrid(cell)) || system.hint();
}

function goTo(event) {
  event.preventDefault();
  const cell = parseTyped(byId("place").value);
  if (typeof cell === "string") {
    byId("place").setCustomValidity(cell);
    return byId("place").reportValidity();
  }
  setView(cell.map((at) => at + 0.5), Math.max(view.zoom, CLOSE_ZOOM));
  choose(cell);
  map.focus();
}
