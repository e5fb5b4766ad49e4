// The sector map. Up to three layers are drawn one above the other; more are chosen with tabs.

const STACKED = 3;

function layerMap(view, layer, strips, width, height, open) {
  const points = view.layers.flatMap((each) => each.shapes.flatMap((shape) => shape.rings.flat()));
  const extent = (axis) => points.reduce(
    ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]);
  const [[west, east], [south, north]] = [extent(0), extent(1)];
  const zoom = Math.min((width - 16) / (east - west), (height - 16) / (north - south));
  const place = ([x, y]) => [width / 2 + (x - (west + east) / 2) * zoom, height / 2 - (y - (south + north) / 2) * zoom];

  const area = (shape) => {
    const strip = strips.get(shape.sector);
    const d = shape.rings.map((ring) => `M${ring.map(place).join("L")}Z`).join("");
    const state = strip.level ? `${strip.level} ${view.scale[strip.level][2]}${strip.partial ? " (partial)" : ""}` : strip.absence;
    const colour = strip.level ? `--colour:${view.scale[strip.level][0]}` : false;
    return h("path", { d, class: `area ${strip.level ? "" : "absent"} ${strip.hot ? "hot" : ""}`, style: colour,
      onclick: () => open(shape.sector, view.tick) }, h("title", {}, `${shape.sector}: ${state}`));
  };
  const label = (shape) => {
    const strip = strips.get(shape.sector), [x, y] = place(shape.spot), room = shape.room * zoom;
    const named = room > 17 && room * 3 > 6.2 * shape.sector.length, top = y - (named ? 2 : 8);
    const [colour, ink] = view.scale[strip.level] ?? [];
    return room > 5 && h("g", {},
      named && h("text", { x, y: y - 7 }, shape.sector),
      strip.level ? [
        h("rect", { x: x - 9, y: top, width: 18, height: 17, rx: 4, fill: colour }),
        h("text", { x, y: top + 13, class: "figure", style: `fill:${ink}` }, strip.level),
        named && strip.partial && h("text", { x, y: top + 29, class: "remark" }, "partial"),
      ] : named && h("text", { x, y: y + 9 }, "no data"));
  };
  const hotLast = [...layer.shapes].sort((a, b) => strips.get(a.sector).hot - strips.get(b.sector).hot);
  return h("svg", { width, height, role: "img", "aria-label": `Sector map, ${layer.title}` },
    hotLast.map(area), layer.shapes.map(label));
}

function sectorMap(view, box, chosen, choose, open) {
  const strips = new Map(view.strips.map((strip) => [strip.sector, strip]));
  const { clientWidth: width, clientHeight: height } = box;
  if (view.layers.length <= STACKED) {
    return box.replaceChildren(...view.layers.map((layer) => h("div", { class: "layer" },
      h("small", {}, layer.title), layerMap(view, layer, strips, width, height / view.layers.length, open))));
  }
  const members = (layer) => layer.shapes.map((shape) => strips.get(shape.sector));
  const worst = view.layers.map((layer) => Math.max(...members(layer).map((strip) => strip.level ?? 0)));
  const shown = view.layers[chosen] ? chosen : worst.lastIndexOf(Math.max(...worst));
  const tabs = h("div", { class: "tabs" }, view.layers.map((layer, i) => h("button",
    { "aria-pressed": `${i === shown}`, class: members(layer).some((strip) => strip.hot) && "hot", onclick: () => choose(i) },
    layer.title, " ", worst[i] > 0 && badge(view, worst[i]))));
  box.replaceChildren(tabs);
  box.append(layerMap(view, view.layers[shown], strips, width, height - tabs.offsetHeight, open));
}
