
// Round coordinates along the top and the left of the map.

function showRulers(frame) {
  pen.font = "11px system-ui, sans-serif";
  // Digits of equal width, which the rulers use, are a little wider than those measured here.
  const lengthOf = (tick) => 1.15 * pen.measureText(grouped(tick)).width;
  for (const axis of AXES) {
    const [from, to] = frame.span(axis, 1);
    const [low, high] = [from, to - 1].map((cell) => coordinate(axis, cell)).sort((a, b) => Number(a - b));
    const room = Math.max(lengthOf(low), lengthOf(high)) + 28;
    let step = 1n;
    while (Number(step) * view.zoom < room) step = String(step)[0] === "2" ? (step * 5n) / 2n : step * 2n;

    const labels = [];
    for (let tick = low + ((step - (low % step)) % step); tick <= high; tick += step) {
      const at = frame.pixel(axis, flipped(axis, Number(tick - ORIGIN[axis]) + 0.5)) / devicePixelRatio;
      // A label that an end of the ruler would cut is left out.
      if (Math.min(at, mapSize()[axis] - at) < lengthOf(tick) / 2) continue;
      labels.push(element("span", { textContent: grouped(tick), style: `${axis ? "top" : "left"}: ${at}px` }));
    }
    byId(axis ? "ruler-y" : "ruler-x").replaceChildren(...labels);
  }
}
