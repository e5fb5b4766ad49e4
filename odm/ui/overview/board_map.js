// The sector map. Up to three layers are drawn one above the other; more are chosen with tabs.

const STACKED = 3;

function layerMap(view, layer, strips, width, height, open) {
  const bounds = extent(view.layers.flatMap((each) => each.shapes.flatMap((shape) => shape.rings.flat())));
  const [[west, east], [south, north]] = bounds;
  const zoom = Math.min((width - 16) / (east - west), (height - 16) / (north - south));
  const place = centred(bounds, width, height, zoom);

  const area = (shape) => {
    const strip = strips.get(shape.sector);
    const state = strip.level ? `${strip.level} ${LEVELS[strip.level].name}${strip.partial ? " (partial)" : ""}` : strip.absence;
    return h("path", { d: outline(shape.rings, place), class: `area ${strip.level ? "" : "absent"} ${strip.hot ? "hot" : ""}`,
      style: Boolean(strip.level) && levelStyle(strip.level), onclick: () => open(shape.sector, view.tick) }, h("title", {}, `${shape.sector}: ${state}`));
  };
  const label = (shape) => {
    const strip = strips.get(shape.sector), [x, y] = place(shape.spot), room = shape.room * zoom;
    const named = room > 17 && room * 3 > 6.2 * shape.sector.length, top = y - (named ? 2 : 8);
    const { colour, ink } = LEVELS[strip.level] ?? {};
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
    layer.title, " ", worst[i] > 0 && badge(worst[i]))));
  box.replaceChildren(tabs);
  box.append(layerMap(view, view.layers[shown], strips, width, height - tabs.offsetHeight, open));
}
