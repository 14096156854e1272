
// Loads tiles from the folder that holds the page.

/** A promise of the tiles of each recently requested file of exact cells. */
const groups = new Map();
const arrivals = new Map();

/** Each file of exact cells calls this. Scripts are the only data that a page on disk may read. */
function bitsweepValues(group, row, tiles) {
  arrivals.set(`${group}_${row}`, tiles);
}

function loadGroup(key) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `${settings.valueFolder}/${key}.js`;
    script.onload = script.onerror = () => {
      script.remove();
      if (arrivals.has(key)) resolve(arrivals.get(key));
      else reject(groups.delete(key));
      arrivals.delete(key);
    };
    document.head.append(script);
  });
}

start({
  picture: (depth, column, row) => ({ url: `${settings.tileFolder}/${grid.depths - 1 - depth}/${column}_${row}.png` }),
  cells(column, row) {
    const key = `${Math.floor(column / settings.groupTiles)}_${row}`;
    return recent(groups, 16, key, () => loadGroup(key)).then((tiles) => tiles[column % settings.groupTiles]);
  },
  level: (depth) => settings.levels[depth],
});
