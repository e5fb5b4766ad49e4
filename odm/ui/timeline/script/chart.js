// The day as one curve against the five bands, with its hotspots, its cases and the aircraft count.
// The paths are those of odm/workflows/explain/curve.py.

const FEWEST_SHOWN = 10; // scenes, at the closest zoom
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360].map((minutes) => 60 * minutes);
const NUMBER_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));

const clock = (tick) => new Date(1000 * tick).toISOString().slice(11, tick % 60 ? 19 : 16);

function nearest(ticks, tick) {
  let [low, high] = [0, ticks.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = ticks[middle] <= tick ? [middle, high] : [low, middle];
  }
  return tick - ticks[low] <= ticks[high] - tick ? low : high;
}

const disagreementAt = (counts, tick) =>
  Object.keys(DISAGREEMENTS).find((kind) => counts?.disagreements[kind].some(([from, to]) => from <= tick && tick <= to));

class Chart {
  constructor({ onGo, onZoom }) {
    Object.assign(this, { onGo, onZoom });
    this.root = h("div", { class: "chart" },
      this.svg = h("svg", { role: "img", "aria-label": "The level over time" }),
      this.brush = h("div", { class: "brush", hidden: true }),
      this.cursor = h("div", { class: "cursor", hidden: true }),
      this.tip = h("div", { class: "tip", hidden: true }));
    Object.assign(this.root, {
      onpointerdown: (event) => this.onPress(event),
      onpointermove: (event) => this.onMove(event),
      onpointerup: (event) => this.onRelease(event),
      onpointercancel: () => ((this.pressed = null), (this.brush.hidden = true)),
      onpointerleave: () => (this.tip.hidden = true),
      ondblclick: () => onZoom(null),
    });
    new ResizeObserver(() => this.day && this.draw()).observe(this.root);
  }

  // A zoom of this length that begins near `from` and lies within the day, or null for all of it.
  window(from, length) {
    const { ticks, step } = this.day, span = Math.max(Math.round(length / step), FEWEST_SHOWN) * step;
    if (span >= ticks.at(-1) - ticks[0]) return null;
    const first = clamp(Math.round(from / step) * step, ticks[0], ticks.at(-1) - span);
    return [first, first + span];
  }

  show(day, zoom, tick, found) {
    const changed = day !== this.day || found !== this.found || `${zoom}` !== `${this.zoom}`;
    Object.assign(this, { day, zoom, tick, found });
    changed ? this.draw() : this.placeCursor();
  }

  get shown() {
    const { ticks, step } = this.day;
    return this.zoom ?? [ticks[0], Math.max(ticks.at(-1), ticks[0] + step)];
  }

  x(tick) {
    const [first, last] = this.shown;
    return this.left + ((tick - first) / (last - first)) * this.width;
  }

  tickAt({ clientX }) {
    const [first, last] = this.shown, share = (clientX - this.root.getBoundingClientRect().x - this.left) / this.width;
    return first + clamp(share, 0, 1) * (last - first);
  }

  draw() {
    const { curve, bands, ticks, step, hotspots, cases, votes, trained, unfamiliar, counts } = this.day, [first, last] = this.shown;
    const names = Object.entries(LEVELS).map(([level, { name }]) => `${level} ${name}`);
    const left = (this.left = 14 + 6.2 * Math.max(10, ...names.map((name) => name.length)));
    const width = (this.width = Math.max(this.root.clientWidth - left - 16, 1)), bottom = Math.max(this.root.clientHeight - 17, 60);
    const lane = curve.aircraft ? Math.round(bottom / 5.5) : 0, top = 14, plot = bottom - lane - 10 - top;
    const [lowest, highest] = [bands[1][0], bands[5][1]], y = (value) => top + (plot * (highest - value)) / (highest - lowest);
    const pane = (from, height, low, high, ...children) => h("svg", { x: left, y: from, width, height, preserveAspectRatio: "none",
      viewBox: [(first - ticks[0]) / step, -high, (last - first) / step, high - low].join(" ") }, children);
    const stretch = (from, to, kind, above, height, text) => {
      if (to < first || from > last) return false;
      const [a, b] = [this.x(Math.max(from, first)), this.x(Math.min(to, last))];
      const label = text && (b - a > 40 || kind === "passage") && h("text", { x: Math.min(a + 2, left + width - 60), y: 9 },
        kind === "case" && text.length > (b - a) / 6 ? `${text.slice(0, (b - a) / 6 - 1)}…` : text);
      return h("g", { class: kind }, h("rect", { x: a, y: above, width: Math.max(b - a, 2), height }), label);
    };
    const value = counts?.values[0], most = Math.max(curve.most_aircraft, value ?? 1), half = step / 2;
    this.svg.replaceChildren(h("g", {},
      Object.entries(bands).flatMap(([level, [low, high]], i) => [
        h("rect", { x: left, y: y(high), width, height: y(low) - y(high) - 0.5, fill: LEVELS[level].colour, class: "band" }),
        pane(y(high), y(low) - y(high), low, high, h("path", { d: curve.area, fill: LEVELS[level].colour, class: "area" })),
        h("text", { x: left - 7, y: y((low + high) / 2) + 4, "text-anchor": "end" }, names[i])]),
      pane(top, plot, lowest, highest, h("path", { d: curve.range, class: "range" }), h("path", { d: curve.level, class: "curve" })),
      curve.gaps.map(([from, to]) => stretch(from, to, "gap", top, plot)),
      curve.gaps.map(([from, to]) => [this.x(Math.max(from, first)), this.x(Math.min(to, last))]).filter(([a, b]) => b - a > 50)
        .map(([a, b]) => h("text", { x: (a + b) / 2, y: top + plot / 2, "text-anchor": "middle" }, "No data")),
      trained.map(([from, to]) => stretch(from - half, to + half, "trained", top + plot - 3, 3)),
      unfamiliar.map(([from, to]) => stretch(from - half, to + half, "unfamiliar", top, 3)),
      Object.entries(votes).filter(([tick]) => tick >= first && tick <= last).map(([tick, level]) =>
        h("circle", { cx: this.x(+tick), cy: y((bands[level][0] + bands[level][1]) / 2), r: 4, class: "own" })),
      hotspots.map(({ from, to }) => stretch(from, to, "hotspot", top + plot + 2, 6)),
      lane > 0 && [pane(bottom - lane, lane, 0, most, h("path", { d: curve.aircraft, class: "aircraft" })),
        value > 0 && h("path", { class: "value", d: `M${left},${bottom - (lane * value) / most + 0.5}h${width}` }),
        ...Object.entries(counts?.disagreements ?? {}).flatMap(([kind, runs]) =>
          runs.map(([from, to]) => stretch(from - half, to + half, `only-${kind}`, bottom - 4, 4))),
        h("text", { x: left - 7, y: bottom - lane / 2 - 1, "text-anchor": "end" }, "Aircraft"),
        h("text", { x: left - 7, y: bottom - lane / 2 + 11, "text-anchor": "end" }, `0 to ${most}`)],
      cases.map(({ from, to, title }) => stretch(from, to, "case", 11, 2.5, !this.found && title)),
      (this.found?.passages ?? []).map(({ from, to }) => stretch(from, to, "passage", top, bottom - top, this.found.callsign)),
      this.marks().map((tick) => h("text", { x: this.x(tick), y: bottom + 13, "text-anchor": "middle", class: "hour" }, this.day.timed ? clock(tick) : tick))));
    this.tip.hidden = true;
    this.root.style.setProperty("--bottom", `${bottom}px`);
    this.placeCursor();
  }

  marks() {
    const [first, last] = this.shown, steps = this.day.timed ? CLOCK_STEPS : NUMBER_STEPS;
    const step = steps.find((each) => (each / (last - first)) * this.width > 70) ?? steps.at(-1), start = Math.ceil(first / step);
    return Array.from({ length: Math.max(Math.floor(last / step) - start + 1, 0) }, (_, i) => (start + i) * step);
  }

  placeCursor() {
    this.cursor.hidden = !(this.tick >= this.shown[0] && this.tick <= this.shown[1]);
    this.cursor.style.left = `${this.x(this.tick) - 1}px`;
  }

  onPress(event) {
    if (event.button || !this.day) return;
    this.root.setPointerCapture(event.pointerId);
    this.pressed = this.tickAt(event);
  }

  dragged(event) {
    const ends = this.pressed != null && [this.pressed, this.tickAt(event)].sort((a, b) => a - b);
    return ends && this.x(ends[1]) - this.x(ends[0]) > 6 && ends;
  }

  onMove(event) {
    if (!this.day) return;
    const { ticks, timed, level, aircraft, hotspots, cases, votes, counts } = this.day, ends = this.dragged(event);
    this.brush.hidden = !ends;
    if (ends) this.brush.style.cssText = `left:${this.x(ends[0])}px;width:${this.x(ends[1]) - this.x(ends[0])}px`;
    const row = nearest(ticks, this.tickAt(event)), tick = ticks[row], x = clamp(this.x(tick), 0, this.left + this.width);
    const facts = level[row] ? [badge(level[row]), ` ${LEVELS[level[row]].name}`, aircraft[row] === null ? "" : `, ${aircraft[row]} aircraft`] : ["No data"];
    this.tip.replaceChildren(h("div", {}, timed ? `${clock(tick)} ` : `Image ${tick} `, facts),
      ...(tick in votes ? [h("div", {}, `My vote: ${votes[tick]}`)] : []),
      ...[disagreementAt(counts, tick)].filter(Boolean).map((kind) => h("div", {}, DISAGREEMENTS[kind])),
      ...hotspots.filter(({ from, to }) => from <= tick && tick < to).map(({ text }) => h("div", {}, text)),
      ...cases.filter(({ from, to }) => from <= tick && tick <= to).map(({ title }) => h("div", {}, `Case: ${title}`)));
    this.tip.hidden = false;
    this.tip.style.cssText = x > this.width / 2 ? `right:${this.root.clientWidth - x + 12}px` : `left:${x + 12}px`;
  }

  onRelease(event) {
    if (this.pressed == null) return;
    const ends = this.dragged(event);
    this.pressed = null;
    this.brush.hidden = true;
    ends ? this.onZoom(this.window(ends[0], ends[1] - ends[0])) : this.onGo(nearest(this.day.ticks, this.tickAt(event)));
  }
}
