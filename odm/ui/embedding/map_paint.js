// Paints the map that odm/ui/embedding/map_canvas.py describes. `place` maps its units to CSS pixels.

const TRAINED = 1, DIMMED = 2, ELSEWHERE = 4;

// The pixels of a disc or a ring, as triples of dx, dy and cover.
function stamp(radius, ring) {
  const pixels = [], reach = Math.ceil(radius);
  const cover = (r, distance) => Math.max(0, Math.min(1, r + 0.5 - distance));
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const distance = Math.hypot(dx, dy);
      const amount = cover(radius, distance) - (ring ? cover(radius - devicePixelRatio * 1.1, distance) : 0);
      if (amount > 0.1) pixels.push(dx, dy, amount);
    }
  }
  return pixels;
}

// Straight into the pixels: as canvas paths, 50,000 points would take ten times as long.
function paintPoints(canvas, points, colours, place, radius) {
  const { width, height } = canvas, ratio = devicePixelRatio;
  const image = new ImageData(width, height), bytes = image.data;
  const rgb = colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  const { x, y, colour, flags } = points, count = x.length;
  const lit = flags.reduce((sum, flag) => sum + !(flag & DIMMED), 0);
  // Each layer covers the last: the dimmed, those without a colour, the rest.
  const layers = [
    { size: radius, opacity: Math.max(0.03, Math.min(0.22, 500 / count)) },
    { size: radius, opacity: 0.4 },
    { size: lit < count && lit < 400 ? Math.max(radius, 3.2) : radius, opacity: 0.85 },
  ];
  layers.forEach(({ size, opacity }, layer) => {
    const stamps = [stamp(size * ratio, false), stamp((size + 0.6) * ratio, true)];
    const edge = Math.ceil((size + 0.6) * ratio) + 1;
    for (let n = 0; n < count; n++) {
      const i = (n * 1000003) % count; // shuffled by a prime, or the last sector would hide the others
      if ((flags[i] & DIMMED ? 0 : colour[i] ? 2 : 1) !== layer) continue;
      const column = Math.round(place.x(x[i]) * ratio), row = Math.round(place.y(y[i]) * ratio);
      if (column < edge || row < edge || column >= width - edge || row >= height - edge) continue;
      const ink = rgb[layer ? colour[i] : 0], pixels = stamps[flags[i] & TRAINED];
      for (let p = 0; p < pixels.length; p += 3) {
        const at = 4 * ((row + pixels[p + 1]) * width + column + pixels[p]);
        const over = pixels[p + 2] * opacity, alpha = over + (bytes[at + 3] / 255) * (1 - over);
        for (let c = 0; c < 3; c++) bytes[at + c] += ((ink[c] - bytes[at + c]) * over) / alpha;
        bytes[at + 3] = layer ? alpha * 255 : Math.min(alpha * 255, 70);
      }
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function paintMarks(svg, { path, pathEnds, means, chosen }, place, when) {
  const at = ([x, y]) => [place.x(x), place.y(y)];
  svg.replaceChildren(...means.map((mean) => h("g", { class: "mean", transform: `translate(${at(mean.at)})` },
    h("path", { d: "M0,-13L13,0L0,13L-13,0Z", fill: LEVELS[mean.level].colour }),
    h("text", { y: 4.5, fill: LEVELS[mean.level].ink }, mean.level))));
  if (path.length) {
    const stops = path.map(at);
    svg.append(h("path", { d: `M${stops.join("L")}`, class: "trace" }));
    stops.forEach(([cx, cy], i) => {
      svg.append(h("circle", { cx, cy, r: 2, class: "stop" }));
      const [x, y] = stops[i + 1] ?? [cx, cy];
      if (Math.hypot(x - cx, y - cy) < 40) return;
      const turn = (Math.atan2(y - cy, x - cx) * 180) / Math.PI;
      svg.append(h("path", { d: "M-4,-3.5L4,0L-4,3.5Z", class: "stop", transform: `translate(${(x + cx) / 2},${(y + cy) / 2}) rotate(${turn})` }));
    });
    [stops[0], stops.at(-1)].forEach(([x, y], end) => {
      svg.append(h("text", { x, y: y + (end ? 20 : -11), class: "end" }, `${end ? "to" : "from"} ${when(pathEnds[end])}`));
    });
  }
  if (chosen) {
    const [cx, cy] = at(chosen);
    for (const kind of ["halo", "chosen"]) svg.append(h("circle", { cx, cy, r: 8, class: kind }));
  }
}
