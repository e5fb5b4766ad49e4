// The Timeline below its boxes. `show` brings the day, and couriers bring the scenes: the chosen one
// and its neighbours, so that a step is drawn at once and the server follows.

const SPEEDS = { Slow: 2000, Normal: 1000, Fast: 500 }; // milliseconds a scene
const FRAMES = 4; // of the radar in a minute
const SCENES_KEPT = 12;
const NO_FLIGHTS = [];

class Investigation {
  scenes = new Map(); // by tick
  read = new WeakSet();

  constructor(parent) {
    const button = (text, onclick, attributes = {}) => h("button", { onclick, ...attributes }, text);
    const field = (label, act) => h("input", { "aria-label": label, placeholder: label, maxlength: 40, autocomplete: "off", spellcheck: "false",
      onkeydown: ({ key, target }) => key === "Enter" && (act(target.value.trim()), target.blur()) });
    const action = (name, text) => button(text, () => this.act(name));
    this.requests = new Requests((request) => this.post(request), () => (this.play(false), this.draw()));
    this.chart = new Chart({ onGo: (row) => this.go(row), onZoom: (zoom) => this.zoomTo(zoom) });
    this.list = new FlightList((identity) => this.pick(identity));
    this.root = parent.appendChild(h("div", { class: "investigation" },
      h("div", { class: "bar finding" },
        this.time = field("Go to", (typed) => typed && (this.play(false), this.ask({ typed }))),
        this.search = field("Find a callsign", (flight) => this.ask({ flight, seek: true })),
        this.answer = h("span", { class: "answer", role: "status" }),
        this.legend = h("span", { class: "legend" }),
        this.wider = button("−", () => this.zoomBy(2), { "aria-label": "Show more of the chart" }),
        this.whole = button("All", () => this.ask({ zoom: null }), { "aria-label": "Show all of the chart" }),
        button("+", () => this.zoomBy(0.5), { "aria-label": "Show less of the chart" }),
        action("case", "Mark a case")),
      this.chart.root,
      h("div", { class: "bar moving" },
        this.earlier = button("←", () => this.step(-1), { "aria-label": "Earlier", title: "Earlier (←)" }),
        this.later = button("→", () => this.step(1), { "aria-label": "Later", title: "Later (→)" }),
        this.player = button("Play", () => this.play(!this.playing), { class: "player" }),
        this.speed = h("select", { "aria-label": "Speed", onchange: ({ target }) => target.blur() },
          Object.keys(SPEEDS).map((name) => h("option", { selected: name === "Normal" }, name))),
        this.live = button("", () => (this.play(false), this.ask({ live: true })), { class: "live" }),
        this.headline = h("div", { class: "odm-headline" })),
      this.view = h("div", { class: "view" }, this.absence = h("p", { class: "absence" })),
      this.side = h("div", { class: "why" },
        this.counts = h("div", { class: "counts" }),
        this.reasons = h("div", { class: "reasons" }),
        this.list.root,
        this.tally = h("div", { class: "tally" }),
        this.precedents = h("div"),
        this.actions = h("div", { class: "bar" },
          this.vote = action("disagree"), this.campaign = action("campaign", "To a campaign"), this.pin = action("pin", "Pin"),
          button("On the map", () => this.toMap()), this.network = action("network", "Model's view"),
          button("?", () => this.act("help"), { "aria-label": "How to read this page" })))));
    this.radar = new Radar(this.view);
    this.radar.scope.onPick = (id) => this.pick(this.radar.view.identities[id]);
    this.radar.scope.onMove = (scope) => this.ask({ scope });
    this.thumbnails = new Thumbnails(this.precedents);
    const listeners = { keydown: this.onKey, "odm-letter": this.readLetters, resize: this.fit, popstate: () => this.play(false) };
    for (const [kind, listen] of Object.entries(listeners)) {
      const listener = (event) => (this.root.isConnected ? listen.call(this, event) : removeEventListener(kind, listener, true));
      addEventListener(kind, listener, true);
    }
  }

  show(day) {
    if (day.basis !== this.day?.basis) this.scenes.clear();
    if (day.place !== this.day?.place) this.found = this.confirmed = null;
    this.day = day;
    this.search.hidden = this.list.root.hidden = this.network.hidden = !day.tracks;
    this.campaign.hidden = this.pin.hidden = !day.supervises;
    this.time.placeholder = day.timed ? "Go to 14:20" : "Go to image";
    const keys = { range: day.curve.range && "90% range", hotspot: day.hotspots.length && "Hotspot", case: day.cases.length && "Case",
      own: Object.keys(day.votes).length && "My vote", trained: day.trained.length && "Trained on", unfamiliar: day.unfamiliar.length && "Unlike training",
      "only-level": day.counts?.disagreements.level.length && "Only level high", "only-count": day.counts?.disagreements.count.length && "Only count over" };
    this.legend.replaceChildren(...Object.entries(keys).filter(([, text]) => text).map(([kind, text]) => h("span", { class: kind }, text)));
    if (day.timed && !day.inUse) this.legend.append("Only the model in use has hotspots");
    this.readLetters();
  }

  // Down to the window's lower edge, wherever the page's notices have pushed the top.
  fit() {
    let top = this.root.getBoundingClientRect().top;
    for (let node = this.root.getRootNode().host; node; node = node.parentElement) top += node.scrollTop;
    this.root.style.setProperty("--room", `${Math.floor(innerHeight - top - 12)}px`);
  }

  readLetters() {
    if (!this.day) return;
    for (const { letter } of window.odmLetters?.values() ?? []) {
      if (letter.basis !== this.day.basis || (this.read.has(letter) && this.scenes.size)) continue;
      this.read.add(letter);
      if (letter.scene) this.scenes.set(letter.scene.tick, { ...this.scenes.get(letter.scene.tick), ...letter.scene });
      if (letter.found !== undefined && JSON.stringify(letter.found) !== JSON.stringify(this.found)) this.found = letter.found;
      if (letter.state) {
        if (letter.state.flight !== this.confirmed?.flight) this.search.value = "";
        if (!letter.state.said && "typed" in (this.requests.sent ?? {})) this.time.value = "";
        this.confirmed = { ...letter.state, basis: letter.basis };
        this.requests.confirm(letter.state.token);
      }
    }
    this.draw();
    requestAnimationFrame(() => this.fit());
  }

  post(request) {
    const courier = window.odmLetters?.get("scene");
    if (!this.ready || !courier || !this.root.isConnected) return false;
    const has = [...this.scenes.values()].filter((scene) => scene.whole).map((scene) => scene.tick);
    courier.send("request", { ...request, has, basis: this.day.basis, playing: !!this.playing });
    return true;
  }

  get ready() {
    return this.confirmed?.basis === this.day.basis;
  }

  // The view as it will be once the server has caught up.
  get state() {
    const { ticks } = this.day;
    let { tick, zoom, flight, scope, following } = this.confirmed, row = nearest(ticks, tick);
    for (const request of this.requests.open) {
      row = clamp((request.live ? ticks.length - 1 : "tick" in request ? nearest(ticks, request.tick) : row) + request.by, 0, ticks.length - 1);
      ({ zoom, flight, scope } = { zoom, flight, scope, ...request });
      following = (following || !!request.live) && !request.by && !("tick" in request);
    }
    zoom &&= this.chart.window(following ? Infinity : zoom[0], zoom[1] - zoom[0]);
    return { row, tick: ticks[row], zoom, flight, scope, following };
  }

  ask(wish) {
    this.requests.add(wish);
    this.draw();
  }

  go(row) {
    if (this.ready) this.ask({ tick: this.day.ticks[row] });
  }

  // The zoom goes along when the cursor would leave it.
  step(by) {
    if (!this.ready) return this.ask({ by });
    const { row, zoom } = this.state, tick = this.day.ticks[row + by];
    if (tick === undefined) return;
    const leaves = zoom && (tick < zoom[0] || tick > zoom[1]), length = zoom && zoom[1] - zoom[0];
    this.ask(leaves ? { by, zoom: this.chart.window(tick - length / 2, length) } : { by, ...(this.state.following && zoom && { zoom }) });
  }

  // A live chart keeps its newest scene in view, so a look at an earlier stretch stops following.
  zoomTo(zoom) {
    if (!this.ready) return;
    const { following, tick } = this.state;
    this.ask(following && zoom && zoom[1] < tick ? { zoom, tick } : { zoom });
  }

  zoomBy(factor) {
    if (!this.ready) return;
    const [first, last] = this.chart.shown, length = (last - first) * factor, { tick } = this.state;
    this.ask({ zoom: this.chart.window((tick >= first && tick <= last ? tick : (first + last) / 2) - length / 2, length) });
  }

  pickedIn({ flight }) {
    return this.found?.text === flight ? this.found?.identity : flight.split("@").at(-1);
  }

  pick(identity) {
    if (!this.ready) return;
    const { labels, identities } = this.radar.view, callsign = labels[identities.indexOf(identity)];
    const flight = !callsign || callsign === identity ? identity : `${callsign}@${identity}`;
    this.ask({ flight: identity === this.pickedIn(this.state) ? "" : flight, seek: false });
  }

  // Only the server knows where a typed time or a search leads, so an action waits for that.
  act(action, more = {}) {
    if (this.requests.open.some(({ typed, seek }) => typed || seek)) return void setTimeout(() => this.act(action, more), 30);
    if (!this.ready) return;
    this.play(false);
    this.ask({ action, at: this.state.tick, shown: this.state.zoom, ...more });
  }

  // Once the server has caught up, so that Back returns to this very scene.
  toMap() {
    this.play(false);
    if (!this.root.isConnected) return;
    if (this.requests.open.length) setTimeout(() => this.toMap(), 30);
    else if (this.ready) openScene(this.day.map, this.day.sector, this.state.tick);
  }

  onKey(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key], target = event.composedPath()[0];
    // A select box keeps the focus after a choice, but is not being typed in once it has closed.
    const typing = target.matches?.("textarea, select, input:not([type=checkbox], [aria-expanded=false])") && (target.value || !this.root.contains(target));
    const dialog = document.querySelector("[role=dialog], [role=menu]");
    if (!by || typing || dialog || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.step(by);
  }

  play(playing) {
    clearTimeout(this.timer);
    const between = this.frame > 0;
    Object.assign(this, { playing, frame: 0 });
    this.player.textContent = playing ? "Pause" : "Play";
    if (between) this.draw();
    if (playing) this.timer = setTimeout(() => this.advance());
  }

  // Traffic flies on to the next minute, where the headline, the list and the reasons follow it.
  advance() {
    if (!this.root.isConnected) return;
    let pause = 30;
    if (this.ready) {
      const { row, tick } = this.state, [now, next] = [tick, this.day.ticks[row + 1]].map((each) => this.scenes.get(each));
      if (row + 1 === this.day.ticks.length) return this.play(false);
      if (now?.whole && (next || !this.day.prefetches)) {
        pause = SPEEDS[this.speed.value] / FRAMES;
        this.frame = (this.frame + 1) % FRAMES;
        if (!this.frame) this.step(1);
        else if (now.view?.frames && next?.view?.frames) this.radar.flyOn(now.view, next.view, FRAMES - this.frame);
      } else if (!this.requests.open.length) this.ask({});
    }
    this.timer = setTimeout(() => this.advance(), pause);
  }

  draw() {
    const { day } = this;
    if (!this.confirmed) this.chart.show(day, null, NaN, null);
    if (!this.confirmed) return void this.root.classList.add("behind");
    this.chart.day ??= day;
    const state = this.state, { row, tick, zoom } = state, scene = this.scenes.get(tick);
    const found = this.found?.text === state.flight ? this.found : null;
    if (tick !== this.tick) Object.assign(this, { tick, frame: 0 });
    this.chart.show(day, zoom, tick, found?.identity ? found : null);
    this.vote.textContent = tick in day.votes ? `My vote: ${day.votes[tick]}` : "I disagree";
    this.earlier.disabled = !row;
    this.later.disabled = row + 1 === day.ticks.length;
    this.player.disabled = this.later.disabled && !this.playing;
    this.wider.disabled = this.whole.disabled = !zoom;
    this.live.hidden = !day.feed;
    this.live.textContent = !state.following ? "Back to live" : day.feed === "alive" ? "Live" : "Feed lost";
    this.live.className = `live ${state.following ? day.feed : ""}`;
    this.live.setAttribute("aria-pressed", state.following);
    this.drawHeadline(row);
    this.drawCounts(row);
    this.drawAnswer(found);
    this.root.classList.toggle("behind", !scene); // never an old picture under a new time
    if (scene) this.drawScene(scene, row, this.pickedIn(state), found);
    if (scene?.view?.rings) this.radar.scope.adopt(state.scope);
    const far = [...this.scenes.keys()].sort((a, b) => Math.abs(a - tick) - Math.abs(b - tick)).slice(SCENES_KEPT);
    if (!this.requests.open.length) far.forEach((each) => this.scenes.delete(each));
  }

  drawHeadline(row) {
    const { ticks, timed, partial, tracks } = this.day;
    const [level, low, high, confidence, aircraft] = ["level", "low", "high", "confidence", "aircraft"].map((name) => this.day[name][row]);
    const doubt = confidence !== null ? `confidence ${confidence}%, ${low === high ? `range ${low}` : `range ${low}–${high}`}` : !tracks && "provisional";
    const parts = !level ? ["No data"] : [
      h("span", {}, badge(level), ` ${LEVELS[level].name}`, partial && " (partial)"),
      aircraft !== null && `${aircraft} aircraft`, doubt && h("span", { class: "quiet" }, doubt)];
    this.headline.replaceChildren(h("b", {}, timed ? `${clock(ticks[row])} UTC` : `Image ${ticks[row]}`),
      ...parts.filter(Boolean).flatMap((part) => [" ", h("span", {}, part)]));
  }

  drawCounts(row) {
    const { counts, ticks } = this.day;
    if ((this.counts.hidden = !counts)) return;
    const [aircraft, short, long] = counts.rows[row].map((count, i) => againstValue(count, counts.values[i]));
    const kind = disagreementAt(counts, ticks[row]);
    this.counts.replaceChildren(h("div", {}, "Aircraft ", h("b", {}, aircraft), " · Entries in 20 min ", h("b", {}, short), " · in\u00a060\u00a0min\u00a0", h("b", {}, long)),
      ...(kind ? [h("div", { class: "warning" }, DISAGREEMENTS[kind])] : []));
  }

  drawAnswer(found) {
    const said = this.confirmed.said, content = JSON.stringify([said, found?.text, found?.words, found?.passages]);
    if (content === this.answered) return;
    this.answered = content;
    const link = (text, onclick, more) => h("button", { class: "link", onclick, ...more }, text);
    this.answer.classList.toggle("warning", !!(said || (found && !found.identity)));
    this.answer.replaceChildren(...(said ? [said] : !found ? [] : [found.words,
      ...found.passages.map(({ from, text }) => link(text, () => this.ask({ tick: from + (-from % 60 + 60) % 60 }))),
      ...found.others.map(([flight, text]) => link(text, () => this.ask({ flight, seek: true }))),
      link("×", () => this.ask({ flight: "" }), { "aria-label": "Forget this flight" })]));
  }

  drawScene(scene, row, picked, found) {
    const { view, flights = NO_FLIGHTS, words, tally = "", precedents } = scene, level = this.day.level[row];
    this.radar.root.hidden = !view;
    this.absence.textContent = view ? "" : "The recording has no report in this minute, so it has no level.";
    this.side.hidden = !view;
    if (!view) return;
    this.radar.mark(picked, found?.paths ?? NO_FLIGHTS);
    if (!this.frame) this.radar.show(view);
    this.list.show(flights, picked);
    this.reasons.replaceChildren(
      h("div", {}, h("b", {}, `${LEVELS[level].description.replace(/\.$/, "")}. `), words ?? "Finding what is usual here…"),
      ...scene.cautions.map((text) => h("div", { class: "warning" }, text)));
    this.tally.textContent = tally;
    this.precedents.style.visibility = precedents ? "" : "hidden";
    if (precedents) this.thumbnails.show(precedents, (_, card) => this.act("precedent", { card }));
  }
}
