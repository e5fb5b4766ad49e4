// Follows radar.js in one module. A thumbnail is a radar view without its labels.

function miniature({ rings, frames, conflicts }) {
  const [[west, east], [south, north]] = extent(rings.flat());
  const margin = Math.max(east - west, north - south) / 12;
  const viewBox = [west - margin, -north - margin, east - west + 2 * margin, north - south + 2 * margin].join(" ");
  const place = ([x, y]) => [x, -y], flights = flightsIn(frames.at(-1), place);
  return h("svg", { viewBox, class: "picture" },
    h("path", { d: outline(rings, place), class: "sector" }),
    flights.map(({ at, tip, trend, inside }) => h("g", { class: inside ? (trend ? "changing" : "") : "outside" },
      h("path", { d: `M${at}L${tip}`, class: "vector" }), h("path", { d: `M${at}h0`, class: "dot" }))),
    conflictLines(conflicts, flights));
}

class Thumbnails {
  constructor(parent) {
    this.grid = parent.appendChild(h("div", { class: "thumbnails" }));
  }

  show(data, send) {
    const content = JSON.stringify(data), changed = content !== this.content;
    Object.assign(this, { content, send });
    if (!changed) return;
    const picture = (view) => !view ? h("div", { class: "picture missing" }, data.missing)
      : view.src ? h("img", { class: "picture", alt: "", src: view.src })
      : miniature(view);
    this.grid.style.setProperty("--height", `${data.height}px`);
    this.grid.replaceChildren(...data.cards.map(({ view, level, note, lines }, i) =>
      h("button", { class: "thumbnail", title: [note, ...lines].join("\n"), onclick: () => this.send("card", i) },
        picture(view), h("div", {}, badge(level), note), lines.map((line) => h("div", { class: "line" }, line)))));
  }
}
