// The Overview's instrument. Follows board_parts.js and board_map.js in one module.

// A live screen is told the state every few seconds. If the server falls silent, so is the feed.
const FORSAKEN_MS = 60_000;
const LONGEST_PRESS_MS = 1000, LONGEST_ANSWER_MS = 4000;

class Board {
  constructor(parent) {
    const part = (name, tag = "div") => (this[name] = h(tag, { class: name }));
    this.slider = h("input", { type: "range", step: 60, "aria-label": "Time (UTC)" });
    this.slider.oninput = () => { this.dragging = true; this.time.textContent = hhmm(+this.slider.value); };
    this.slider.onchange = () => { this.dragging = false; this.send("seek", +this.slider.value); };
    // A slider's answer must come first, or it would write its address over the Timeline's.
    this.open = (sector, tick) => {
      if (performance.now() < this.awaitedUntil) setTimeout(this.open, 30, sector, tick);
      else if (this.root.isConnected) openScene(this.view.timeline, sector, tick);
    };
    this.map = new SectorMap(this.open, (...event) => this.send(...event));
    this.root = h("div", { class: "board", style: `--attention:${ATTENTION}` },
      h("div", { class: "status" }, part("time", "b"), part("date", "span"), part("mode", "span"), part("opened", "span"), part("summary", "span"), part("legend", "span")),
      part("alerts"),
      h("div", { class: "upper" }, this.map.root, h("div", { class: "lists" }, part("strips"), part("notes"), part("hotspots"))),
      h("div", { class: "heat" },
        h("div", { class: "row axis" }, h("span", {}, "UTC"), h("div", {}, part("marks"), this.slider)),
        part("rows"), part("tip")));
    this.legend.append(...Object.keys(LEVELS).map((level) => h("span", {}, namedBadge(level))),
      h("span", {}, h("i", { class: "blank" }), " No data"), h("span", {}, h("i", { class: "key" }), " Hotspot"),
      h("span", {}, h("i", { class: "key building" }), " Building up"));
    parent.append(this.root);
    for (const list of [this.strips, this.hotspots, this.rows]) list.tabIndex = 0; // they scroll
    this.root.onpointerdown = () => (this.pressedUntil = performance.now() + LONGEST_PRESS_MS);
    this.root.onclick = this.root.onpointercancel = () => (this.pressedUntil = 0);
  }

  send(...event) {
    this.awaitedUntil = performance.now() + LONGEST_ANSWER_MS;
    this.post(...event);
  }

  show(view, post) {
    // A row that is replaced between press and release gets no click.
    clearTimeout(this.postponed);
    if (performance.now() < this.pressedUntil) return void (this.postponed = setTimeout(() => this.show(view, post), 50));
    Object.assign(this, { post, awaitedUntil: 0 });
    if (view.now_s !== this.view?.now_s) {
      clearTimeout(this.watchdog);
      if (view.mode === "Live") this.watchdog = setTimeout(() => this.forsake(), FORSAKEN_MS);
    }
    this.view = view;
    const { first_s, last_s, tick } = view, live = view.mode === "Live" || view.mode === "No data";
    this.root.classList.toggle("crowded", view.crowded);
    this.root.classList.toggle("mapless", !view.map.layers.length);
    this.slider.hidden = live;
    if (!this.dragging) {
      Object.assign(this.slider, { min: first_s, max: last_s, value: tick });
      this.time.textContent = hhmm(tick);
    }
    this.date.textContent = `UTC, ${new Date(tick * 1000).toISOString().slice(0, 10)}`;
    this.mode.textContent = this.mode.dataset.mode = view.mode;
    this.opened.textContent = view.opened.join(" · ");
    this.summary.textContent = tally(view.strips);
    this.alerts.replaceChildren(...view.alerts.map((text) => h("p", { role: "alert" }, text)));
    this.notes.replaceChildren(...disagreements(view.strips), view.notes.join("\u2003"));
    this.strips.replaceChildren(stripTable(view, this.open));
    this.hotspots.replaceChildren(hotspotTable(view, this.open));
    this.marks.replaceChildren(...timeMarks(view));
    this.rows.replaceChildren(...heatRows(view, this.open, (...parts) => this.tip.replaceChildren(...parts)));
    this.map.show(view);
  }

  forsake() {
    const unknown = { level: null, hot: false, building_min: null, age_s: null, outlook: {}, disagreement: "", absence: "No data" };
    this.show({
      ...this.view, mode: "No data", notes: [], alerts: ["No data: the dashboard's server does not answer."],
      strips: this.view.strips.map((strip) => ({ ...strip, ...unknown })),
    }, this.post);
  }
}
