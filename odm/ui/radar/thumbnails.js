// Follows radar.js in one module. A thumbnail is a radar view without its labels.

function miniature(parent, { rings, frames, conflicts, attention }) {
  const [xs, ys] = [0, 1].map((axis) => rings.flat().map((point) => point[axis]));
  const [west, east, south, north] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const margin = Math.max(east - west, north - south) / 12;
  const viewBox = [west - margin, -north - margin, east - west + 2 * margin, north - south + 2 * margin].join(" ");
  const svg = add(parent, "svg", { viewBox, class: "picture" });
  add(svg, "path", { d: rings.map((ring) => `M${ring.map(([x, y]) => [x, -y]).join("L")}Z`).join(""), class: "sector" });
  const places = new Map(frames.at(-1).map(([id, x, y]) => [id, [x, -y]]));
  for (const [id, , , heading, knots, , trend, inside] of frames.at(-1)) {
    const angle = (heading * Math.PI) / 180, minute = knots / 6;
    const flight = add(svg, "g", { class: inside ? (trend ? "changing" : "") : "outside" });
    add(flight, "path", { d: `M${places.get(id)}l${minute * Math.sin(angle)},${-minute * Math.cos(angle)}`, class: "vector" });
    add(flight, "path", { d: `M${places.get(id)}h0`, class: "dot" });
  }
  for (const [a, b] of conflicts) add(svg, "path", { d: `M${places.get(a)}L${places.get(b)}`, stroke: attention });
}

export default function ({ data, parentElement, setTriggerValue }) {
  const grid = (parentElement.grid ??= add(parentElement, "div", { class: "thumbnails" }));
  const content = JSON.stringify(data);
  grid.send = setTriggerValue;
  if (content === grid.content) return;
  grid.content = content;
  grid.replaceChildren();
  grid.style.setProperty("--height", `${data.height}px`);
  data.cards.forEach(({ view, level, style, note, lines }, i) => {
    const card = add(grid, "button", { class: "thumbnail", title: [note, ...lines].join("\n") });
    card.onclick = () => grid.send("card", i);
    if (!view) add(card, "div", { class: "picture missing" }, data.missing);
    else if (view.pictures) add(card, "img", { class: "picture", alt: "", src: `data:image/png;base64,${view.pictures[0]}` });
    else miniature(card, view);
    const label = add(card, "div");
    add(label, "b", { style }, level);
    label.append(note);
    for (const line of lines) add(card, "div", { class: "line" }, line);
  });
}
