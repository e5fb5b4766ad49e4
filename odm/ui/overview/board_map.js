// The sector map: a few layers one above the other, or the one that a flight level slider picks.

function layerMap(view, title, shapes, strips, width, height, open) {
  const fitted = view.map.shapes.filter((shape) => view.map.fit.includes(shape.sector));
  const bounds = extent(fitted.flatMap((shape) => shape.rings.flat()));
  const [[west, east], [south, north]] = bounds;
  const zoom = Math.min((width - 16) / (east - west), (height - 16) / (north - south));
  const place = centred(bounds, width, height, zoom);

  const area = (shape) => {
    const strip = strips.get(shape.sector);
    const state = strip.level ? `${strip.level} ${LEVELS[strip.level].name}${strip.partial ? " (partial)" : ""}` : strip.absence;
    return h("path", { d: outline(shape.rings, place), class: `area ${strip.level ? "" : "absent"}`,
      style: Boolean(strip.level) && levelStyle(strip.level), onclick: () => open(shape.sector, view.tick) }, h("title", {}, `${shape.sector}: ${state}`));
  };
  const edge = (shape) => {
    const kind = attention(strips.get(shape.sector));
    return Boolean(kind) && h("path", { d: outline(shape.rings, place), class: `edge ${kind}` });
  };
  const label = (shape) => {
    const strip = strips.get(shape.sector), [x, y] = place(shape.spot), room = shape.room * zoom;
    const named = room > 17 && room * 3 > 6.2 * shape.sector.length, top = y - (named ? 2 : 8);
    const { colour, ink } = LEVELS[strip.level] ?? {};
    return room > 5 && h("g", { class: !strip.level && "quiet" },
      named && h("text", { x, y: y - 7 }, shape.sector),
      strip.level ? [
        h("rect", { x: x - 9, y: top, width: 18, height: 17, rx: 4, fill: colour }),
        h("text", { x, y: top + 13, class: "figure", style: `fill:${ink}` }, strip.level),
        named && strip.partial && h("text", { x, y: top + 29, class: "remark" }, "partial"),
      ] : named && h("text", { x, y: y + 9 }, "no data"));
  };
  return h("svg", { width, height, role: "img", "aria-label": `Sector map, ${title}` },
    shapes.map(area), shapes.map(edge), shapes.map(label));
}

class SectorMap {
  constructor(open, send) {
    this.open = open;
    this.slider = h("input", { type: "range", min: 0, "aria-label": "Flight level" });
    this.slider.oninput = () => { this.dragging = true; this.draw(); };
    this.slider.onchange = () => { this.dragging = false; send("band", this.view.map.layers[this.slider.value].span_ft); };
    this.combined = h("input", { type: "checkbox", onchange: () => { send("combined", this.combined.checked); this.draw(); } });
    this.root = h("div", { class: "map" },
      this.pictures = h("div", { class: "pictures" }),
      this.title = h("b", { class: "band" }),
      this.toggle = h("label", {}, this.combined, " Combined"),
      this.rail = h("div", { class: "rail" }, this.worst = h("div", { class: "worst" }), this.slider));
    new ResizeObserver(() => this.draw()).observe(this.pictures);
  }

  show(view) {
    const { layers, shapes, sliced, shown, combined } = view.map, told = `${layers.length} ${shown} ${combined}`;
    this.view = view;
    this.rail.hidden = this.title.hidden = !sliced;
    this.toggle.hidden = !(sliced && new Set(shapes.map((shape) => shape.combined)).size > 1);
    // A refresh that was under way when the slider moved must not move it back.
    if (!this.dragging && told !== this.told) Object.assign(this.slider, { max: layers.length - 1, value: shown });
    if (told !== this.told) this.combined.checked = combined;
    this.told = told;
    this.draw();
  }

  draw() {
    const { view, open } = this, { clientWidth: width, clientHeight: height } = this.pictures;
    if (!view?.map.layers.length || !width) return;
    const { layers, shapes, sliced } = view.map, strips = new Map(view.strips.map((strip) => [strip.sector, strip]));
    const shapesOf = (layer) => layer.shapes.map((i) => shapes[i])
      .filter((shape) => this.toggle.hidden || shape.combined === this.combined.checked);
    const picture = (layer, share) => layerMap(view, layer.title, shapesOf(layer), strips, width, height * share, open);
    if (!sliced) {
      return this.pictures.replaceChildren(...layers.map((layer) =>
        h("div", { class: "layer" }, h("small", {}, layer.title), picture(layer, 1 / layers.length))));
    }
    const shown = layers[this.slider.value];
    this.title.textContent = shown.title;
    this.slider.setAttribute("aria-valuetext", shown.title);
    this.rail.style.setProperty("--bands", layers.length);
    this.pictures.replaceChildren(picture(shown, 1));
    this.worst.replaceChildren(...layers.map((layer, i) => {
      const members = shapesOf(layer).map((shape) => strips.get(shape.sector));
      const level = Math.max(0, ...members.map((strip) => strip.level ?? 0));
      const onclick = () => { this.slider.value = i; this.slider.onchange(); this.draw(); };
      return h("span", { onclick, title: `${layer.title}: ${level ? `highest level ${level}` : "no data"}`,
        class: members.some((strip) => strip.hot) && "hot", style: level > 0 && levelStyle(level) }, level || "");
    }));
  }
}
