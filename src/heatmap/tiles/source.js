
// Gives the page its tiles from the folder around it.

/** The files of exact cells that are loading or were lately loaded, each as a promise of its tiles. */
const runs = new Map();
const arrivals = new Map();

/** Each file of exact cells calls this. Scripts are the only data that a page on disk may read. */
function bitsweepValues(run, row, tiles) {
  arrivals.set(`${run}_${row}`, tiles);
}

function loadRun(key) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = `${settings.valueFolder}/${key}.js`;
    script.onload = script.onerror = () => {
      script.remove();
      if (arrivals.has(key)) resolve(arrivals.get(key));
      else reject(runs.delete(key));
      arrivals.delete(key);
    };
    document.head.append(script);
  });
}

start({
  picture: (depth, column, row) => ({ url: `${settings.tileFolder}/${grid.depths - 1 - depth}/${column}_${row}.png` }),
  cells(column, row) {
    const key = `${Math.floor(column / settings.runTiles)}_${row}`;
    return recent(runs, 16, key, () => loadRun(key)).then((tiles) => tiles[column % settings.runTiles]);
  },
  level: (depth) => settings.levels[depth],
});
