
// Round coordinates along the top and the left of the map.

function showRulers(frame) {
  pen.font = "11px system-ui, sans-serif";
  // Digits of equal width, which the rulers use, are a little wider than those measured here.
  const lengthOf = (label) => 1.15 * pen.measureText(label).width;
  const room = (label) => (lengthOf(label) + 28) / view.zoom;
  for (const axis of AXES) {
    const labels = [];
    for (const [place, label] of coordinates.ticks(axis, frame.span(axis, 1), room)) {
      const at = frame.pixel(axis, place) / devicePixelRatio;
      // A label that an end of the ruler would cut is left out.
      if (Math.min(at, mapSize()[axis] - at) < lengthOf(label) / 2) continue;
      labels.push(element("span", { textContent: label, style: `${axis ? "top" : "left"}: ${at}px` }));
    }
    byId(axis ? "ruler-y" : "ruler-x").replaceChildren(...labels);
  }
}
