
// Tiles and exact values, loaded on demand. A place is [column, row] from the picture's top left.

/** Gives the entry for a key, made if need be, and forgets those longest unused. */
function recent(cache, limit, key, make) {
  const entry = cache.get(key) ?? make();
  cache.delete(key);
  cache.set(key, entry);
  if (cache.size > limit) cache.delete(cache.keys().next().value);
  return entry;
}

const pictures = new Map();

function pictureUrl(depth, column, row) {
  return `${grid.tileFolder}/${grid.levels.length - 1 - depth}/${column}_${row}.png`;
}

function picture(url) {
  return recent(pictures, 1024, url, () => Object.assign(new Image(), { onload: redraw, src: url }));
}

const runs = new Map();
let loading = 0;

/** Each script of values calls this. Scripts are the only data that a page on disk may read. */
function bitsweepValues(run, row, tiles) {
  const entry = runs.get(`${run}_${row}`);
  if (entry) entry.tiles = tiles;
}

function loadRun(key) {
  const run = {};
  const script = document.createElement("script");
  script.src = `${grid.valueFolder}/${key}.js`;
  script.onload = script.onerror = () => {
    run.isMissing = !run.tiles;
    script.remove();
    loading--;
    redraw();
  };
  loading++;
  document.head.append(script);
  return run;
}

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** From the rows of a PNG, each with the filter None or Up. */
async function decodeIndices({ indices, bits, low, rungs }, width) {
  const bytes = await inflate(indices);
  const stride = 1 + Math.ceil((width * bits) / 8);
  const values = new Float32Array((bytes.length / stride) * width);
  for (let start = 0, next = 0; start < bytes.length; start += stride) {
    for (let x = 0; x < width; x++) {
      const at = start + 1 + ((x * bits) >> 3);
      if (bytes[start] === 2) bytes[at] += bytes[at - stride];
      const index = bits === 8 ? bytes[at] : (bytes[at] >> (x % 2 ? 0 : 4)) & 15;
      values[next++] = index < rungs ? low + index : NaN;
    }
  }
  return values;
}

async function decodeFloats({ floats }) {
  const bytes = await inflate(floats);
  const words = new Uint32Array(bytes.length / 4);
  for (let index = 0; index < words.length; index++) {
    words[index] = index ? words[index - 1] : 0;
    for (let plane = 0; plane < 4; plane++) words[index] += bytes[plane * words.length + index] << (8 * plane);
  }
  return new Float32Array(words.buffer);
}

/** A cell's value: NaN for nodata, undefined while it loads, and null if its file is gone. */
function valueAt(place) {
  const side = grid.tileSide;
  const [column, row] = place.map((at) => Math.floor(at / side));
  const key = `${Math.floor(column / grid.runTiles)}_${row}`;
  // A pointer that sweeps across the grid should not load all that it passes.
  if (loading >= 4 && !runs.has(key)) return undefined;
  const run = recent(runs, 32, key, () => loadRun(key));
  const tile = run.tiles?.[column % grid.runTiles];
  if (!tile) return run.isMissing ? null : undefined;
  const width = Math.min(side, grid.size[0] - column * side);
  tile.decoding ??= (tile.floats ? decodeFloats(tile) : decodeIndices(tile, width)).then((values) => {
    tile.values = values;
    redraw();
  });
  return tile.values?.[(place[1] % side) * width + (place[0] % side)];
}
