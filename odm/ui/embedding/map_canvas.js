// The map's handling. Follows map_paint.js in one module.

const COLUMNS = { x: Float32Array, y: Float32Array, tick: Float64Array, sector: Uint16Array, colour: Uint8Array, flags: Uint8Array, level: Uint8Array };
const REACH_PX = 12, CLICK_PX = 4, MOST_ZOOM = 200;
const AT_REST_MS = 350; // then a zoom goes into the address

function unpack(text, Kind) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Kind(bytes.buffer);
}

class MapCanvas {
  constructor(parent) {
    const tool = (text, title, onclick) => h("button", { title, onclick }, text);
    const stage = (this.stage = h("div", { class: "stage" },
      this.canvas = h("canvas", { role: "img", "aria-label": "Map of scenes" }),
      this.marks = h("svg"), this.pointer = h("svg"), this.tip = h("div", { class: "tip", hidden: "" })));
    const tools = h("div", { class: "tools" },
      this.modes = [
        tool("Lasso", "Drag around scenes to select them", () => this.use(false)),
        tool("Move", "Drag to move the map. Shift and drag does it too", () => this.use(true)),
      ],
      tool("+", "Zoom in, as the wheel does", () => this.zoom(1.6)),
      tool("−", "Zoom out", () => this.zoom(1 / 1.6)),
      tool("Fit", "Show the whole map", () => { this.fit(); this.link([]); }));
    this.root = parent.appendChild(h("div", { class: "map" }, stage, this.legend = h("div", { class: "legend" }), tools));
    this.use(false);
    stage.onpointerdown = (event) => this.press(event);
    stage.onpointermove = (event) => (this.drag ? this.pull(event) : this.hover(event));
    stage.onpointerup = (event) => this.release(event);
    stage.onpointerleave = stage.onpointercancel = () => this.rest();
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-200, Math.min(200, event.deltaY)) / 400), this.spot(event));
    }, { passive: false });
    new ResizeObserver(() => this.repaint()).observe(stage);
  }

  show(data, send) {
    const another = `${data.bounds} ${data.zoom}` !== `${this.data?.bounds} ${this.data?.zoom}`;
    Object.assign(this, { data, send });
    this.points = Object.fromEntries(Object.entries(COLUMNS).map(([name, Kind]) => [name, unpack(data[name], Kind)]));
    const scrolled = this.legend.scrollTop;
    this.legend.replaceChildren(...data.legend.map(({ group, name, count, colour, on = false }) => h("button",
      { "aria-pressed": `${on}`, title: name, disabled: group === undefined, onclick: () => this.send("event", { group: on ? null : name }) },
      h("i", { style: `background:${colour}` }), h("span", {}, name), h("small", {}, count.toLocaleString("en")))));
    this.legend.scrollTop = scrolled;
    if (another && !this.unlinked && !this.drag) {
      this.fit();
      if (data.zoom) this.view = { x: data.zoom[0], y: data.zoom[1], zoom: Math.max(0.7, Math.min(MOST_ZOOM, data.zoom[2])) };
    }
    this.repaint();
  }

  link(zoom = [this.view.x, this.view.y, this.view.zoom]) {
    clearTimeout(this.unlinked);
    this.unlinked = setTimeout(() => { this.unlinked = null; this.send("zoom", zoom); }, AT_REST_MS);
  }

  use(moving) {
    this.moving = moving;
    this.modes.forEach((button, i) => button.setAttribute("aria-pressed", i === +moving));
    this.stage.style.cursor = moving ? "grab" : "crosshair";
  }

  fit() {
    const [west, south, east, north] = this.data.bounds;
    this.view = { x: (west + east) / 2, y: (south + north) / 2, zoom: 1 };
    this.repaint();
  }

  get place() {
    const [west, south, east, north] = this.data.bounds, { x, y, zoom } = this.view;
    const { clientWidth: w, clientHeight: h } = this.stage;
    const scale = zoom * Math.min((w - 36) / (east - west), (h - 36) / (north - south));
    return {
      scale,
      x: (value) => w / 2 + (value - x) * scale,
      y: (value) => h / 2 - (value - y) * scale,
      back: ([left, top]) => [x + (left - w / 2) / scale, y - (top - h / 2) / scale],
    };
  }

  zoom(factor, spot = [this.stage.clientWidth / 2, this.stage.clientHeight / 2]) {
    const before = this.place.back(spot);
    this.view.zoom = Math.max(0.7, Math.min(MOST_ZOOM, this.view.zoom * factor));
    const after = this.place.back(spot);
    this.view.x += before[0] - after[0];
    this.view.y += before[1] - after[1];
    this.link();
    this.rest();
    this.repaint();
  }

  repaint() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      const { clientWidth, clientHeight } = this.stage, { flags } = this.points;
      if (!clientWidth || !clientHeight) return;
      this.canvas.width = clientWidth * devicePixelRatio;
      this.canvas.height = clientHeight * devicePixelRatio;
      const radius = Math.min(4.5, Math.max(0.9, 16 / flags.length ** 0.27) * this.view.zoom ** 0.5);
      paintPoints(this.canvas, this.points, this.data.colours, this.place, radius);
      paintMarks(this.marks, this.data, this.place, (tick) => this.when(tick).replace(/^\S+-\S+ /, ""));
      this.root.dataset.points = flags.length;
      this.root.dataset.lit = flags.filter((flag) => !(flag & DIMMED)).length;
      this.root.dataset.painted = performance.now();
    });
  }

  when(tick) {
    return this.data.timed ? `${new Date(tick * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC` : `image ${tick}`;
  }

  spot(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  // The nearest point within reach. One that is lit comes before one that is dimmed.
  pointAt(spot) {
    const { scale, back } = this.place, [atX, atY] = back(spot), { x, y, flags } = this.points;
    const reach = (REACH_PX / scale) ** 2;
    let best = -1, least = Infinity;
    for (let i = 0; i < x.length; i++) {
      const apart = (x[i] - atX) ** 2 + (y[i] - atY) ** 2, cost = flags[i] & DIMMED ? apart + reach : apart;
      if (apart < reach && cost < least) [best, least] = [i, cost];
    }
    return best;
  }

  rest() {
    this.drag = null;
    this.tip.hidden = true;
    this.pointer.replaceChildren();
  }

  hover(event) {
    const spot = this.spot(event), i = this.pointAt(spot), place = this.place;
    this.rest();
    if (i < 0) return;
    const { x, y, colour, flags, sector, tick, level } = this.points;
    let [first, last] = [i, i];
    if (this.data.runs) { // clusters lie in rows, and each has another colour than the next
      const same = (j) => colour[j] === colour[i] && level[j] === level[i] && sector[j] === sector[i];
      while (same(first - 1)) first--;
      while (same(last + 1)) last++;
    }
    const stops = Array.from({ length: last - first + 1 }, (_, n) => [place.x(x[first + n]), place.y(y[first + n])]);
    this.pointer.append(h("path", { d: `M${stops.join("L")}`, class: "trace" }),
      ...stops.slice(0, 300).map(([cx, cy]) => h("circle", { cx, cy, r: 4.5, class: "chosen", style: `fill:${this.data.colours[colour[i]]}` })));
    this.tip.textContent = flags[i] & ELSEWHERE ? "A training scene"
      : `${this.data.sectors[sector[i]]}, ${this.when(tick[i])}\nLevel ${level[i]}${flags[i] & TRAINED ? ", trained on" : ""}`;
    this.tip.hidden = false;
    this.tip.style.left = `${Math.max(0, Math.min(spot[0] + 14, this.stage.clientWidth - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${spot[1] > 70 ? spot[1] - 58 : spot[1] + 18}px`;
  }

  press(event) {
    if (event.button > 1) return;
    this.rest();
    this.stage.setPointerCapture(event.pointerId);
    this.drag = { spots: [this.spot(event)], moving: this.moving !== event.shiftKey || event.button === 1 };
  }

  pull(event) {
    const { spots, moving } = this.drag, [x, y] = this.spot(event), [lastX, lastY] = spots.at(-1);
    if (Math.hypot(x - lastX, y - lastY) < CLICK_PX) return;
    spots.push([x, y]);
    if (moving) {
      this.view.x -= (x - lastX) / this.place.scale;
      this.view.y += (y - lastY) / this.place.scale;
      return this.repaint();
    }
    this.pointer.replaceChildren(h("path", { d: `M${spots.join("L")}Z`, class: "lasso" }));
  }

  release(event) {
    if (!this.drag) return;
    const { spots, moving } = this.drag, { flags, sector, tick } = this.points;
    this.rest();
    if (moving && spots.length > 1) return this.link();
    if (spots.length > 2) return this.send("event", { lasso: spots.map(this.place.back) });
    const i = this.pointAt(this.spot(event));
    if (i < 0) this.send("event", { group: null });
    else if (flags[i] & ELSEWHERE) this.send("event", { training: tick[i] });
    else this.send("event", { scene: [this.data.sectors[sector[i]], tick[i]] });
  }
}
