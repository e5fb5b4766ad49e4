// Draws the view that odm/workflows/assess/radar_views.py describes.
// Follows picture.js and scope.js in one module.

const overlap = (a, b) =>
  Math.max(0, Math.min(a.x + a.w, b.x + b.w) - Math.max(a.x, b.x)) *
  Math.max(0, Math.min(a.y + a.h, b.y + b.h) - Math.max(a.y, b.y));

const LABEL_SPOTS = [9, 26, 46].flatMap((reach) =>
  [[1, -1], [1, 1], [-1, -1], [-1, 1], [0, -1], [0, 1], [1, 0], [-1, 0]]
    .map(([across, down]) => ({ reach, across, down })));

// The nearest free spot. A label stays where it was in the last frame while that is near and free.
function placeLabel(x, y, w, h, taken, screen, previous) {
  let best = { cost: Infinity };
  for (const spot of previous?.reach < 30 ? [previous, ...LABEL_SPOTS] : LABEL_SPOTS) {
    const { reach, across, down } = spot;
    const box = { x: x + across * reach + ((across - 1) * w) / 2, y: y + down * reach + ((down - 1) * h) / 2, w, h };
    const cost = taken.reduce((sum, other) => sum + overlap(box, other), w * h - overlap(box, screen));
    if (cost < best.cost) best = { cost, box, spot };
    if (cost < 1) break;
  }
  return best;
}

// A frame's flights, each with its place and the tip of its one-minute speed vector.
const flightsIn = (frame, place) => frame.map(([id, x, y, heading, knots, level, trend, inside]) => {
  const angle = (heading * Math.PI) / 180, minute = knots / 6;
  return { id, at: place([x, y]), tip: place([x + minute * Math.sin(angle), y + minute * Math.cos(angle)]), level, trend, inside };
});

const conflictLines = (pairs, flights) => pairs
  .map((pair) => flights.filter(({ id }) => pair.slice(0, 2).includes(id)))
  .flatMap(([a, b]) => (b ? h("path", { d: `M${a.at}L${b.at}`, stroke: ATTENTION, class: "conflict" }) : []));

class Radar {
  spots = new Map(); // where each callsign's label was
  paths = [];

  constructor(parent) {
    const scrub = () => { this.run(false); this.draw(+this.slider.value); };
    this.picture = new Picture();
    this.svg = h("svg", { role: "img", "aria-label": "Radar view" });
    this.scope = new Scope(this.svg, () => this.draw(this.frame));
    this.root = parent.appendChild(h("div", { class: "radar" },
      this.picture.root,
      this.svg,
      this.controls = h("div", { class: "controls" },
        this.button = h("button", { class: "play", onclick: () => this.run(!this.running) }),
        this.slider = h("input", { type: "range", min: 0, "aria-label": "Replay position", oninput: scrub }),
        this.caption = h("span", { class: "caption" }),
        this.picture.tools, this.scope.tools)));
    new ResizeObserver(() => this.view && this.draw(this.frame)).observe(this.root);
  }

  show(view) {
    const content = JSON.stringify(view);
    if (content === this.content) return;
    Object.assign(this, { view, content, last: view.captions.length - 1 });
    this.root.style.height = view.height ? `${view.height}px` : "";
    this.root.classList.toggle("pictures", !!view.pictures);
    const replays = this.last > 0 && (view.mode === "loop" || !!view.pictures), tools = !view.pictures && view.mode === "still";
    this.controls.hidden = !(replays || tools || view.pictures);
    this.button.hidden = this.slider.hidden = this.caption.hidden = !replays;
    this.scope.tools.hidden = !tools;
    if (view.rings) this.scope.load(view.rings, tools);
    // A rater always starts from the whole picture.
    if (view.pictures) this.picture.load(view.pictures, view.heat ?? [], view.mode === "loop");
    this.slider.max = this.last;
    // A loop opens on the scene itself, so that a quick vote is a vote on the right picture.
    this.draw(this.last);
    this.run(view.mode === "loop" && this.last > 0);
  }

  // One flight stands out, with the paths that it flew.
  mark(identity, paths) {
    if (identity === this.picked && paths === this.paths) return;
    Object.assign(this, { picked: identity, paths });
    if (this.view) this.draw(this.frame);
  }

  // Between two scenes: a frame that leads up to the `next`, with the rings and conflicts of `now`.
  flyOn(now, next, framesBefore) {
    const renumbered = (id) => next.identities.indexOf(now.identities[id]);
    this.show({
      ...next, frames: next.frames.slice(0, -framesBefore), captions: next.captions.slice(0, -framesBefore),
      highlight: now.highlight.map(renumbered),
      conflicts: now.conflicts.map(([one, other, seconds, words]) => [renumbered(one), renumbered(other), seconds, words, true]),
    });
  }

  run(running) {
    clearTimeout(this.timer);
    this.running = running;
    this.button.textContent = running ? "Pause" : "Play";
    if (!running) return;
    const pause = this.frame === this.last ? 2500 : this.view.pictures ? 500 : 220;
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
      this.picture.draw(frame, screen);
    } else if (screen.w) {
      this.drawTraffic(frame, screen, this.drawSector(screen));
    }
  }

  // Returns the map from tenths of a nautical mile to pixels.
  drawSector(screen) {
    const place = this.scope.fit(screen), { scale } = this.scope;
    const miles = [100, 50, 20, 10, 5, 2].find((nm) => nm * 10 * scale < screen.w / 6) ?? 1;
    this.svg.append(h("path", { d: outline(this.view.rings, place), class: "sector" }), h("g", { class: "outside" },
      h("path", { d: `M10,${screen.h - 12}v4h${miles * 10 * scale}v-4`, class: "mark" }),
      h("text", { x: 14, y: screen.h - 13 }, `${miles} NM`)));
    return place;
  }

  drawTraffic(frame, screen, place) {
    const { frames, labels, identities = [], highlight = [] } = this.view, conflicts = frame === this.last ? this.view.conflicts ?? [] : [];
    const all = flightsIn(frames[frame], place), picked = identities.indexOf(this.picked), spots = new Map();
    const flights = this.scope.filtered(all.filter(({ at: [x, y] }) => x > 0 && y > 0 && x < screen.w && y < screen.h));
    // A conflict stays while one of its flights shows.
    const shown = conflicts.filter(([one, other]) => flights.some(({ id }) => id === one || id === other));
    this.svg.append(...this.paths.map((path) => h("path", { d: `M${path.map(place).join("L")}`, class: "route" })), ...conflictLines(shown, all));
    const history = frames.slice(Math.max(0, frame - 5), frame).flat();
    const square = ([x, y], half) => ({ x: x - half, y: y - half, w: 2 * half, h: 2 * half });
    const taken = flights.flatMap(({ at, tip, inside }) => (inside ? [square(at, 6), square(tip, 3)] : [square(at, 4)]));
    const rank = ({ id, inside }) => inside + 2 * (highlight.includes(id) || id === picked);
    const approaches = shown.filter(([, , , , stale]) => !stale).flatMap((conflict) => this.approach(conflict, all, taken, screen));
    for (const flight of flights.sort((a, b) => rank(b) - rank(a))) {
      const { id, at: [x, y], tip, level, trend } = flight;
      const trail = history.filter((row) => row[0] === id).map((row) => place(row.slice(1)));
      const lines = [labels[id], String(Math.max(level, 0)).padStart(3, "0") + ["↓", "", "↑"][trend + 1]];
      const group = this.svg.appendChild(h("g", { class: `flight ${["outside", "inside", "chosen", "chosen inside"][rank(flight)]}${id === picked ? " picked" : ""}` },
        trail.map(([cx, cy]) => h("circle", { cx, cy, r: 1.1, class: "trail" })),
        h("path", { d: `M${x - 3},${y - 3}h6v6h-6Z M${x},${y}L${tip}`, class: "mark" }),
        highlight.includes(id) && h("circle", { cx: x, cy: y, r: 9, class: "mark" }),
        id === picked && h("path", { d: `M${x - 12},${y - 12}h24v24h-24Z`, class: "mark" }),
        h("title", {}, lines.join(" "))));
      const width = 6.7 * Math.max(lines[0].length, lines[1].length);
      const { cost, box, spot } = placeLabel(x, y, width, 24, taken, screen, this.spots.get(labels[id]));
      if (!rank(flight) && (cost > 1 || spot.reach > 30)) continue; // the sector's own traffic comes first
      spots.set(labels[id], spot);
      taken.push(box);
      group.append(h("path", { d: `M${x},${y}l${spot.across * spot.reach},${spot.down * spot.reach}`, class: "leader" }),
        ...lines.map((line, i) => h("text", { x: box.x, y: box.y + 10 + 12 * i }, line)));
    }
    this.spots = spots;
    this.svg.append(...approaches, ...this.scope.drawnRuler(place));
  }

  // Where two flights in conflict will be when they are closest, and that in words.
  approach([one, other, seconds, words], flights, taken, screen) {
    const pair = flights.filter(({ id }) => id === one || id === other);
    const then = pair.map(({ at, tip }) => at.map((from, axis) => from + ((tip[axis] - from) * seconds) / 60));
    const [x, y] = [screen.w, screen.h].map((room, axis) => clamp((then[0][axis] + then[1][axis]) / 2, 0, room));
    const { box, spot } = placeLabel(x, y, 6.7 * words.length, 12, taken, screen);
    taken.push(box);
    return h("g", { class: "approach" },
      h("path", { d: pair.map(({ tip }, i) => `M${tip}L${then[i]}`).join("") + `M${x},${y}l${spot.across * spot.reach},${spot.down * spot.reach}`, class: "leader" }),
      h("path", { d: `M${then.join("L")}`, class: "mark" }),
      h("text", { x: box.x, y: box.y + 10 }, words));
  }
}
