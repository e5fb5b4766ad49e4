// A controller's tools on the radar view of tracks: zoom, pan, a level filter and a ruler.
// Follows picture.js in one module. Places are in tenths of a nautical mile.

const CLOSEST_ZOOM = 24;
const REACH_PX = 12; // within which the pointer means a flight
const REST_MS = 400; // after which a turn of the wheel, or typing, counts as finished

class Scope {
  zoom = 1; // 1 fits the sector
  shift = [0, 0]; // of the screen's middle from the sector's
  flights = []; // as last drawn

  constructor(svg, redraw) {
    Object.assign(this, { svg, redraw });
    const button = (text, label, onclick) => h("button", { "aria-label": label, title: label, onclick }, text);
    const limit = (label, placeholder) => h("input", { type: "number", min: 0, max: 999, step: 10, "aria-label": label, placeholder,
      oninput: () => this.moved(REST_MS), onkeydown: ({ key, target }) => key === "Enter" && target.blur() });
    this.tools = h("span", { class: "scope" },
      "FL", this.lowest = limit("Lowest flight level shown", "000"), "to", this.highest = limit("Highest flight level shown", "999"),
      this.hiddenCount = h("span", { class: "filtered" }),
      this.rule = h("button", { "aria-pressed": "false", title: "Drag to measure. Shift and drag does too", onclick: () => this.toggleRuler() }, "Ruler"),
      this.farther = button("−", "Zoom the radar out", () => this.zoomBy(1 / 1.5)),
      this.whole = button("Fit", "Fit the sector", () => this.zoomBy(0)),
      this.closer = button("+", "Zoom the radar in", () => this.zoomBy(1.5)));
    const when = (act) => (event) => this.enabled && act.call(this, event);
    Object.assign(svg, {
      onwheel: when(this.onWheel), onpointerdown: when(this.onPress), onpointermove: when(this.onDrag),
      onpointerup: when(this.onRelease), onpointercancel: () => (this.press = null),
      ondblclick: when((event) => this.zoomBy(this.zoom > 1 ? 0 : 3, this.pixel(event))),
    });
  }

  // The view stays from one scene to the next, for as long as the sector does.
  load(rings, enabled) {
    const sector = JSON.stringify(rings);
    this.enabled = enabled;
    if (sector === this.sector) return;
    clearTimeout(this.resting);
    Object.assign(this, { sector, zoom: 1, shift: [0, 0], ruler: null, bounds: extent(rings.flat()), resting: null, agreed: null });
  }

  // Tells `onMove` the view: the zoom, nautical miles east and north, and the lowest and highest level.
  moved(restMs) {
    this.redraw();
    clearTimeout(this.resting);
    const level = ({ valueAsNumber: typed }, open) => (Number.isNaN(typed) ? open : clamp(Math.round(typed), 0, 999));
    const tell = () => {
      const view = [+this.zoom.toFixed(2), ...this.shift.map((off) => Math.round(off) / 10), level(this.lowest, 0), level(this.highest, 999)];
      this.resting = null;
      if (`${view}` === this.agreed) return;
      this.agreed = `${view}`;
      this.onMove?.(view);
    };
    restMs ? (this.resting = setTimeout(tell, restMs)) : tell();
  }

  // Shows such a view, unless the user is in the middle of changing it.
  adopt(view) {
    if (this.resting || this.press?.dragged || `${view}` === this.agreed) return;
    const [zoom, east, north, low, high] = view;
    Object.assign(this, { agreed: `${view}`, zoom: clamp(zoom, 1, CLOSEST_ZOOM), shift: [10 * east, 10 * north] });
    [this.lowest.value, this.highest.value] = [low || "", high < 999 ? high : ""];
    this.redraw();
  }

  // Returns the map from places to pixels.
  fit(screen) {
    const [[west, east], [south, north]] = this.bounds;
    const margin = Math.min(340, Math.max(east - west, north - south) / 2); // for inbound traffic
    this.screen = screen;
    this.scale = this.zoom * Math.min(screen.w / (east - west + margin), screen.h / (north - south + margin));
    this.shift = this.shift.map((off, axis) => clamp(off, ...[-1, 1].map((side) => side * (margin + [east - west, north - south][axis] / 2))));
    this.middle = [(west + east) / 2 + this.shift[0], (south + north) / 2 + this.shift[1]];
    this.farther.disabled = this.zoom <= 1;
    this.whole.disabled = this.zoom <= 1 && !this.shift.some(Boolean);
    this.closer.disabled = this.zoom >= CLOSEST_ZOOM;
    return centred(this.middle.map((at) => [at, at]), screen.w, screen.h, this.scale);
  }

  // It says how many it hides, so that a filter left on never passes for a quiet sky.
  filtered(flights) {
    const [low, high] = [this.lowest.valueAsNumber, this.highest.valueAsNumber];
    this.flights = flights.filter(({ level }) => !(Math.max(level, 0) < low || level > high));
    const hidden = flights.length - this.flights.length;
    this.hiddenCount.textContent = hidden ? `${hidden} hidden` : "";
    return this.flights;
  }

  drawnRuler(place) {
    if (!this.ruler) return [];
    const [from, to] = this.ruler, [east, north] = [to[0] - from[0], to[1] - from[1]], [x, y] = place(to);
    const bearing = Math.round((Math.atan2(east, north) * 180) / Math.PI + 360) % 360 || 360, flip = x > this.screen.w - 130;
    return [h("g", { class: "ruler" },
      h("path", { d: `M${place(from)}L${x},${y}`, class: "mark" }),
      h("text", { x: x + (flip ? -8 : 8), y: Math.max(y - 8, 12), "text-anchor": flip ? "end" : "start" },
        `${(Math.hypot(east, north) / 10).toFixed(1)} NM ${String(bearing).padStart(3, "0")}°`))];
  }

  toggleRuler() {
    this.rule.setAttribute("aria-pressed", (this.measuring = !this.measuring));
    this.svg.classList.toggle("measuring", this.measuring);
    this.ruler = null;
    this.redraw();
  }

  pixel({ clientX, clientY }) {
    const { x, y } = this.svg.getBoundingClientRect();
    return [clientX - x, clientY - y];
  }

  placeAt([x, y]) {
    return [this.middle[0] + (x - this.screen.w / 2) / this.scale, this.middle[1] - (y - this.screen.h / 2) / this.scale];
  }

  flightAt([x, y]) {
    const away = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
    return this.flights.filter((flight) => away(flight) < REACH_PX).sort((a, b) => away(a) - away(b))[0];
  }

  snapped(pixel) {
    return this.placeAt(this.flightAt(pixel)?.at ?? pixel);
  }

  // What lies under the pointer stays there.
  zoomBy(factor, pixel, restMs) {
    const zoom = clamp(this.zoom * factor, 1, CLOSEST_ZOOM), at = pixel ? this.placeAt(pixel) : this.middle;
    this.shift = this.shift.map((off, axis) => (zoom > 1 ? off + (at[axis] - this.middle[axis]) * (1 - this.zoom / zoom) : 0));
    this.zoom = zoom;
    this.moved(restMs);
  }

  onWheel(event) {
    if (this.zoom <= 1 && event.deltaY >= 0 && !event.ctrlKey) return; // the page scrolls
    event.preventDefault();
    this.zoomBy(wheelFactor(event), this.pixel(event), REST_MS);
  }

  onPress(event) {
    if (event.button) return;
    this.svg.setPointerCapture(event.pointerId);
    const pixel = this.pixel(event);
    this.press = { pixel, shift: this.shift, from: (this.measuring || event.shiftKey) && this.snapped(pixel) };
  }

  onDrag(event) {
    if (!this.press) return;
    const pixel = this.pixel(event), { from, shift } = this.press, moved = pixel.map((at, axis) => at - this.press.pixel[axis]);
    if (!(this.press.dragged ||= Math.hypot(...moved) > 4)) return;
    if (from) this.ruler = [from, this.snapped(pixel)];
    else this.shift = [shift[0] - moved[0] / this.scale, shift[1] + moved[1] / this.scale];
    this.redraw();
  }

  onRelease(event) {
    const { press } = this, flight = this.flightAt(this.pixel(event));
    this.press = null;
    if (!press) return;
    if (press.dragged) return this.moved();
    this.ruler = null;
    this.redraw();
    if (flight) this.onPick?.(flight.id);
  }
}
