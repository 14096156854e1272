
// Loads tiles from the folder that holds the page.

/** A promise of the tiles of each recently requested file of exact cells. */
const groups = new Map();
const arrivals = new Map();

/** Each file of exact cells calls this. Scripts are the only data that a page on disk may read. */
function bitsweepValues(group, row, tiles) {
  arrivals.set(`${group}_${row}`, tiles);
}

/** Runs a script from the folder, and resolves whether or not it loaded. */
function runScript(name, query) {
  return new Promise((resolve) => {
    const script = element("script", { src: `${settings.valueFolder}/${name}?${query}` });
    script.onload = script.onerror = () => resolve(script.remove());
    document.head.append(script);
  });
}

async function loadGroup(key) {
  await runScript(`${key}.js`, settings.checksum);
  const tiles = arrivals.get(key);
  arrivals.delete(key);
  if (tiles) return tiles;
  groups.delete(key);
  throw new Error(`${key} did not load`);
}

/** The checksum of the tiles that are in the folder now, which a later run may have replaced. */
let checksum = settings.checksum;
let lastCheck = Promise.resolve();
let nextCheck = null;

function bitsweepChecksum(value) {
  checksum = value;
}

const isReplaced = () => checksum !== settings.checksum;

/** Reads the checksum again. Calls that come during a check share the next one. */
function checkFolder() {
  nextCheck ??= lastCheck = lastCheck.then(() => {
    nextCheck = null;
    return runScript(settings.checksumFile, Math.random());
  });
  return nextCheck;
}

start({
  picture: (depth, column, row) => ({ url: `${settings.tileFolder}/${grid.depths - 1 - depth}/${column}_${row}.png?${settings.checksum}` }),
  cells(column, row) {
    const key = `${Math.floor(column / settings.groupTiles)}_${row}`;
    return recent(groups, 16, key, () => loadGroup(key)).then((tiles) => tiles[column % settings.groupTiles]);
  },
  level: (depth) => settings.levels[depth],
  async confirm() {
    await checkFolder();
    if (!isReplaced()) return;
    groups.clear();
    throw new Error("the tiles have been replaced");
  },
  failure: () => (isReplaced() ? "A later run has replaced these tiles. Retry shows the new ones." : null),
  retry: () => isReplaced() && location.reload(),
});
