// An imported image at its own shape, with zoom and pan, and the heat of its parts on top.

const MOST_PIXELS = 8; // of the screen to one of the picture, at the closest zoom
const HEAT_PIXELS = 480; // blobs are soft, so their canvas can be small
const HEAT_RADIUS = 0.04; // of the picture's longer side

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function wheelFactor({ deltaY, deltaMode, ctrlKey }) {
  const pixels = deltaY * (deltaMode ? 30 : 1) * (ctrlKey ? 4 : 1); // a pinch on a touchpad
  return Math.exp(-clamp(pixels, -150, 150) / 350);
}

class Picture {
  zoom = 1; // 1 fits the room
  centre = [0.5, 0.5]; // in shares of the picture
  pointers = new Map();

  constructor() {
    const button = (text, label, onclick) => h("button", { "aria-label": label, title: label, onclick }, text);
    this.tools = h("span", { class: "tools" },
      this.toggle = h("button", { "aria-pressed": "true", title: "The parts that raised the level", onclick: () => this.toggleHeat() }, "Heat"),
      this.farther = button("−", "Zoom out", () => this.zoomBy(1 / 1.5)),
      this.whole = button("", "Show the whole picture", () => this.zoomBy(0)),
      this.closer = button("+", "Zoom in", () => this.zoomBy(1.5)),
      button(h("svg", { viewBox: "0 0 12 12" }, h("path", { d: "M1,4V1h3M8,1h3v3M11,8v3H8M4,11H1V8", class: "mark" })), "Full screen",
        () => (document.fullscreenElement ? document.exitFullscreen() : this.root.parentNode.requestFullscreen())));
    this.heat = h("canvas", { class: "heat" });
    this.root = h("div", {
      class: "viewer",
      onwheel: (event) => this.onWheel(event),
      ondblclick: (event) => this.zoomBy(this.zoom > 1 ? 0 : 3, event),
      onpointerdown: (event) => {
        if (event.button) return;
        this.root.setPointerCapture(event.pointerId);
        this.pointers.set(event.pointerId, event);
      },
      onpointermove: (event) => this.onDrag(event),
      onpointerup: (event) => this.pointers.delete(event.pointerId),
      onpointercancel: (event) => this.pointers.delete(event.pointerId),
    }, this.stage = h("div", { class: "stage" }));
  }

  // The zoom stays from one scene to the next, unless it starts `afresh` or the picture's size changes.
  load(pictures, heat, afresh) {
    const scene = pictures.at(-1), size = `${scene.width} ${scene.height}`;
    if (afresh || size !== this.size) Object.assign(this, { zoom: 1, centre: [0.5, 0.5] });
    Object.assign(this, { pictures, size, hasHeat: heat.length > 0 });
    this.images = pictures.map(({ src }) => h("img", { src, alt: "The scene", draggable: "false" }));
    this.toggle.hidden = !this.hasHeat;
    this.paintHeat(scene, heat);
  }

  paintHeat({ width, height }, heat) {
    const scale = HEAT_PIXELS / Math.max(width, height), radius = HEAT_RADIUS * HEAT_PIXELS;
    Object.assign(this.heat, { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
    const pen = this.heat.getContext("2d");
    for (const [across, down, weight] of heat) {
      const x = across * this.heat.width, y = down * this.heat.height;
      const blob = pen.fillStyle = pen.createRadialGradient(x, y, 0, x, y, radius);
      [[0, "ff"], [0.35, "b0"], [0.7, "38"], [1, "00"]].forEach(([at, alpha]) => blob.addColorStop(at, ATTENTION + alpha));
      pen.globalAlpha = clamp(weight, 0, 1);
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    }
  }

  toggleHeat() {
    this.heat.hidden = !this.heat.hidden;
    this.toggle.setAttribute("aria-pressed", !this.heat.hidden);
  }

  draw(frame, screen) {
    Object.assign(this, { frame, screen });
    const heated = this.hasHeat && frame === this.images.length - 1;
    this.stage.replaceChildren(this.images[frame], ...(heated ? [this.heat] : []));
    this.root.style.height = `${screen.h}px`;
    this.place();
  }

  place() {
    const { width, height } = this.pictures[this.frame], { w, h: tall } = this.screen;
    if (!w || !tall) return;
    const fit = Math.min(w / width, tall / height);
    this.closest = Math.max(MOST_PIXELS / fit, 4);
    this.shown = [width * fit * this.zoom, height * fit * this.zoom];
    const [left, top] = [w, tall].map((room, axis) => {
      const half = Math.min(room / this.shown[axis] / 2, 0.5);
      this.centre[axis] = clamp(this.centre[axis], half, 1 - half);
      return Math.round(room / 2 - this.centre[axis] * this.shown[axis]);
    });
    this.stage.style.cssText = `left:${left}px;top:${top}px;width:${this.shown[0]}px;height:${this.shown[1]}px`;
    this.stage.classList.toggle("coarse", fit * this.zoom >= 2.5);
    this.root.classList.toggle("zoomed", this.zoom > 1);
    this.whole.textContent = `${Math.round(100 * fit * this.zoom)}%`;
    this.farther.disabled = this.zoom <= 1;
    this.closer.disabled = this.zoom >= this.closest;
  }

  // What lies under the pointer stays there.
  zoomBy(factor, at) {
    const zoom = clamp(this.zoom * factor, 1, this.closest), { x, y, width, height } = this.root.getBoundingClientRect();
    const off = at ? [at.clientX - x - width / 2, at.clientY - y - height / 2] : [0, 0];
    this.centre = this.centre.map((share, axis) => share + (off[axis] / this.shown[axis]) * (1 - this.zoom / zoom));
    this.zoom = zoom;
    this.place();
  }

  onWheel(event) {
    if (this.zoom <= 1 && event.deltaY >= 0 && !event.ctrlKey) return; // the page scrolls
    event.preventDefault();
    this.zoomBy(wheelFactor(event), event);
  }

  onDrag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const other = [...this.pointers.values()].find((pointer) => pointer !== before);
    this.pointers.set(event.pointerId, event);
    const apart = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
    if (other) return this.zoomBy(apart(event) / apart(before), other);
    const moved = [event.clientX - before.clientX, event.clientY - before.clientY];
    this.centre = this.centre.map((share, axis) => share - moved[axis] / this.shown[axis]);
    this.place();
  }
}
