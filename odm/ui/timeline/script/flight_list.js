// The scene's flights, sorted by any column. Picking a row picks the flight.

// Each cell is [what it sorts by, its text].
const COLUMNS = { flight: "Flight", entry: "Entry", exit: "Exit", level: "FL", adds: "Adds", doing: "Doing" };

class FlightList {
  by = "adds";
  falling = true;

  constructor(onPick) {
    this.onPick = onPick;
    this.heads = Object.entries(COLUMNS).map(([name, title]) => h("th", { scope: "col", class: name },
      h("button", { onclick: () => this.sort(name) }, title)));
    this.root = h("div", { class: "list" },
      h("table", { "aria-label": "The scene's flights" }, h("thead", {}, h("tr", {}, this.heads)), this.body = h("tbody")));
  }

  sort(name) {
    Object.assign(this, { by: name, falling: name === this.by ? !this.falling : name === "adds" });
    this.draw();
  }

  show(flights, picked) {
    if (flights === this.flights && picked === this.picked) return;
    const newlyPicked = picked !== this.picked;
    Object.assign(this, { flights, picked });
    this.draw();
    const row = newlyPicked && this.body.querySelector(".picked"), { scrollTop, clientHeight } = this.root;
    if (row) this.root.scrollTop = clamp(scrollTop, row.offsetTop + row.offsetHeight - clientHeight, row.offsetTop - this.heads[0].offsetHeight);
  }

  draw() {
    const focused = this.root.getRootNode().activeElement?.dataset?.identity;
    const order = ({ [this.by]: [a] }, { [this.by]: [b] }) => ((a > b) - (a < b)) * (this.falling ? -1 : 1);
    this.heads.forEach((head) => head.setAttribute("aria-sort", head.className !== this.by ? "none" : this.falling ? "descending" : "ascending"));
    this.body.replaceChildren(...[...this.flights].sort(order).map((flight) => {
      const { identity, ringed, plain } = flight, picked = identity === this.picked;
      const button = h("button", { "aria-pressed": String(picked), "data-identity": identity }, flight.flight[1]);
      if (identity === focused) queueMicrotask(() => button.focus({ preventScroll: true }));
      return h("tr", { class: Object.entries({ picked, ringed, plain }).filter(([, on]) => on).map(([name]) => name).join(" "), onclick: () => this.onPick(identity) },
        h("th", { scope: "row" }, button), Object.keys(COLUMNS).slice(1).map((name) => h("td", { class: name }, flight[name][1])));
    }));
  }
}
