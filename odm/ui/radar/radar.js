// Draws the view that odm/ui/radar/view.py describes. Users' text only ever goes in as text nodes.

function add(parent, tag, attributes = {}, text = "") {
  const node = parent instanceof SVGElement || tag === "svg"
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

const overlap = (a, b) =>
  Math.max(0, Math.min(a.x + a.w, b.x + b.w) - Math.max(a.x, b.x)) *
  Math.max(0, Math.min(a.y + a.h, b.y + b.h) - Math.max(a.y, b.y));

const LABEL_SPOTS = [9, 26, 46].flatMap((reach) =>
  [[1, -1], [1, 1], [-1, -1], [-1, 1], [0, -1], [0, 1], [1, 0], [-1, 0]]
    .map(([across, down]) => ({ reach, across, down })));

// The nearest free spot. A label stays where it was in the last frame for as long as it can.
function placeLabel(x, y, w, h, taken, screen, previous) {
  let best = { cost: Infinity };
  for (const spot of previous ? [previous, ...LABEL_SPOTS] : LABEL_SPOTS) {
    const { reach, across, down } = spot;
    const box = { x: x + across * reach + ((across - 1) * w) / 2, y: y + down * reach + ((down - 1) * h) / 2, w, h };
    const cost = taken.reduce((sum, other) => sum + overlap(box, other), w * h - overlap(box, screen));
    if (cost < best.cost) best = { cost, box, spot };
    if (cost < 1) break;
  }
  return best;
}

class Radar {
  constructor(parent) {
    this.root = add(parent, "div", { class: "radar" });
    this.picture = add(this.root, "img", { alt: "The scene" });
    this.svg = add(this.root, "svg", { role: "img", "aria-label": "Radar view" });
    this.controls = add(this.root, "div", { class: "controls" });
    this.button = add(this.controls, "button");
    this.slider = add(this.controls, "input", { type: "range", min: 0, "aria-label": "Replay position" });
    this.caption = add(this.controls, "span", { class: "caption" });
    this.button.onclick = () => this.run(!this.running);
    this.slider.oninput = () => { this.run(false); this.draw(+this.slider.value); };
    new ResizeObserver(() => this.view && this.draw(this.frame)).observe(this.root);
  }

  show(view) {
    const content = JSON.stringify(view);
    if (content === this.content) return;
    Object.assign(this, { view, content, spots: new Map(), last: view.captions.length - 1 });
    this.root.style.height = view.height ? `${view.height}px` : "";
    this.controls.hidden = view.mode === "still" || !this.last;
    this.picture.hidden = !view.pictures;
    this.slider.max = this.last;
    // A loop opens on the scene itself, so that a quick vote is a vote on the right picture.
    this.draw(view.mode === "play" ? 0 : this.last);
    this.run(!this.controls.hidden);
  }

  run(running) {
    clearTimeout(this.timer);
    this.running = running;
    this.button.textContent = running ? "Pause" : "Play";
    if (!running) return;
    const pause = this.frame === this.last ? 2500 : this.view.pictures ? 500 : this.view.mode === "play" ? 110 : 220;
    this.timer = setTimeout(() => {
      if (!this.root.isConnected) return;
      this.draw(this.frame === this.last ? 0 : this.frame + 1);
      this.run(true);
    }, pause);
  }

  draw(frame) {
    this.slider.value = this.frame = frame;
    this.caption.textContent = this.view.captions[frame];
    this.svg.replaceChildren();
    const screen = { x: 0, y: 0, w: this.root.clientWidth, h: this.root.clientHeight - this.controls.offsetHeight };
    if (this.view.pictures) {
      this.picture.style.height = `${screen.h}px`;
      this.picture.src = `data:image/png;base64,${this.view.pictures[frame]}`;
    } else if (screen.w) {
      this.drawTraffic(frame, screen, this.drawSector(screen));
    }
  }

  // Returns the map from tenths of a nautical mile to pixels.
  drawSector(screen) {
    const points = this.view.rings.flat();
    const [[west, east], [south, north]] = [0, 1].map((axis) => {
      const values = points.map((point) => point[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    const margin = Math.min(340, Math.max(east - west, north - south) / 2); // for inbound traffic
    const scale = Math.min(screen.w / (east - west + margin), screen.h / (north - south + margin));
    const place = (x, y) => [screen.w / 2 + (x - (west + east) / 2) * scale, screen.h / 2 - (y - (south + north) / 2) * scale];
    const d = this.view.rings.map((ring) => `M${ring.map((point) => place(...point)).join("L")}Z`).join("");
    add(this.svg, "path", { d, class: "sector" });
    const miles = [100, 50, 20, 10, 5].find((nm) => nm * 10 * scale < screen.w / 6) ?? 1;
    const ruler = add(this.svg, "g", { class: "outside" });
    add(ruler, "path", { d: `M10,${screen.h - 12}v4h${miles * 10 * scale}v-4`, class: "mark" });
    add(ruler, "text", { x: 14, y: screen.h - 13 }, `${miles} NM`);
    return place;
  }

  drawTraffic(frame, screen, place) {
    const { frames, labels, conflicts = [], highlight = [], attention } = this.view;
    const flights = frames[frame].map(([id, x, y, heading, knots, level, trend, inside]) => {
      const angle = (heading * Math.PI) / 180, minute = knots / 6;
      const tip = place(x + minute * Math.sin(angle), y + minute * Math.cos(angle));
      return { id, at: place(x, y), tip, level, trend, inside };
    }).filter(({ at: [x, y] }) => x > 0 && y > 0 && x < screen.w && y < screen.h);
    const byId = new Map(flights.map((flight) => [flight.id, flight]));
    for (const pair of frame === this.last ? conflicts : []) {
      const [a, b] = pair.map((id) => byId.get(id));
      if (a && b) add(this.svg, "path", { d: `M${a.at}L${b.at}`, stroke: attention, "stroke-dasharray": "4 3", class: "conflict" });
    }
    const history = frames.slice(Math.max(0, frame - 5), frame).flat();
    const square = ([x, y], half) => ({ x: x - half, y: y - half, w: 2 * half, h: 2 * half });
    const taken = flights.flatMap(({ at, tip, inside }) => (inside ? [square(at, 6), square(tip, 3)] : [square(at, 4)]));
    const rank = (flight) => flight.inside + 2 * highlight.includes(flight.id);
    for (const flight of flights.sort((a, b) => rank(b) - rank(a))) {
      const { id, at: [x, y], tip, level, trend } = flight;
      const group = add(this.svg, "g", { class: `flight ${["outside", "inside", "chosen", "chosen inside"][rank(flight)]}` });
      for (const [, px, py] of history.filter((row) => row[0] === id)) {
        const [cx, cy] = place(px, py);
        add(group, "circle", { cx, cy, r: 1.1, class: "trail" });
      }
      add(group, "path", { d: `M${x - 3},${y - 3}h6v6h-6Z M${x},${y}L${tip}`, class: "mark" });
      if (highlight.includes(id)) add(group, "circle", { cx: x, cy: y, r: 9, class: "mark" });
      const lines = [labels[id], String(Math.max(level, 0)).padStart(3, "0") + ["↓", "", "↑"][trend + 1]];
      add(group, "title", {}, lines.join(" "));
      const width = 6.7 * Math.max(lines[0].length, lines[1].length);
      const { cost, box, spot } = placeLabel(x, y, width, 24, taken, screen, this.spots.get(id));
      if (!rank(flight) && (cost > 1 || spot.reach > 30)) continue; // the sector's own traffic comes first
      this.spots.set(id, spot);
      taken.push(box);
      add(group, "path", { d: `M${x},${y}l${spot.across * spot.reach},${spot.down * spot.reach}`, class: "leader" });
      lines.forEach((line, i) => add(group, "text", { x: box.x, y: box.y + 10 + 12 * i }, line));
    }
  }
}
