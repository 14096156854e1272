
// Pictures and exact cells, loaded on demand and tried again after a failure.

const RETRY_MS = 3000;

/** A least-recently-used cache: returns the entry for `key`, calling `make` if there is none. */
function recent(cache, limit, key, make) {
  const entry = cache.get(key) ?? make();
  cache.delete(key);
  cache.set(key, entry);
  if (cache.size > limit) cache.delete(cache.keys().next().value);
  return entry;
}

/** Each entry has the `value` that last loaded, and `failedAt` if the last try failed. */
const pictures = new Map();
const exactTiles = new Map();

const isDueForRetry = (entry) => performance.now() - entry.failedAt >= RETRY_MS;

/** Starts loading into an entry. `begin` returns a promise, or nothing if the tile is not ready. */
function load(entry, begin) {
  if (entry.isLoading || ("failedAt" in entry && !isDueForRetry(entry))) return;
  const loading = begin();
  entry.isLoading = Boolean(loading);
  loading
    ?.then(async (value) => {
      await source.confirm?.();
      entry.value = value;
      delete entry.failedAt;
    })
    .catch(() => (entry.failedAt = performance.now()))
    .finally(() => {
      entry.isLoading = false;
      redraw();
    });
}

function retry() {
  for (const entry of [...pictures.values(), ...exactTiles.values()]) if ("failedAt" in entry) entry.failedAt = -Infinity;
  source.retry?.();
  redraw();
}

const tileKey = (depth, column, row) => `${depth}/${column}_${row}`;

/** Returns a tile's entry. Its value, {image, url, rows, colourKey}, stays while a newer one loads. */
function picture(depth, column, row) {
  const entry = recent(pictures, 768, tileKey(depth, column, row), () => ({}));
  const requested = source.picture(depth, column, row);
  if (requested && requested.url !== entry.value?.url) {
    // After a failure the browser may have cached the damaged file, so the address is changed.
    const url = "failedAt" in entry ? `${requested.url}&retry=${performance.now()}` : requested.url;
    load(entry, () => loadImage(url).then((image) => ({ image, ...requested })));
  }
  return entry;
}

async function loadImage(src) {
  const image = new Image();
  await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src }));
  // A truncated PNG still fires `load`, but `createImageBitmap` rejects it.
  (await createImageBitmap(image)).close();
  return image;
}

/** Returns a tile's entry. Its value has `values` row by row, `width`, `isSet` and `isAnchor`. */
function exactTile(column, row) {
  const entry = recent(exactTiles, 48, tileKey(0, column, row), () => ({}));
  const width = Math.min(grid.tileSide, grid.size[0] - column * grid.tileSide);
  // Limit concurrent loads, so that a moving pointer does not load every tile it passes.
  if (!entry.value && [...exactTiles.values()].filter((other) => other.isLoading).length < 4) {
    load(entry, () => source.cells(column, row)?.then((tile) => decodeTile(tile, width)));
  }
  return entry;
}

async function decodeTile(tile, width) {
  const values = await (tile.floats ? decodeFloats(tile) : decodeIndices(tile, width));
  const marks = await inflate(tile.marks);
  const planeBytes = grid.tileSide / 8;
  const rowBytes = (marks.length * width) / values.length;
  // Bit x of row y in one of the row's bit planes, lowest bit first.
  const bit = (plane) => (x, y) => (marks[y * rowBytes + plane * planeBytes + (x >> 3)] >> (x & 7)) & 1;
  return { values, width, isSet: bit(0), isAnchor: rowBytes > planeBytes ? bit(1) : () => 0 };
}

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Decodes the rows of a PNG, each with the filter None or Up. */
async function decodeIndices({ indices, bits, low, bins }, width) {
  const bytes = await inflate(indices);
  const stride = 1 + Math.ceil((width * bits) / 8);
  const values = new Float32Array((bytes.length / stride) * width);
  for (let start = 0, next = 0; start < bytes.length; start += stride) {
    for (let x = 0; x < width; x++) {
      const at = start + 1 + ((x * bits) >> 3);
      if (bytes[start] === 2) bytes[at] += bytes[at - stride];
      const index = bits === 8 ? bytes[at] : (bytes[at] >> (x % 2 ? 0 : 4)) & 15;
      values[next++] = index < bins ? low + index : NaN;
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
