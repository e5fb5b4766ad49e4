// Draws a crop and masks on a whole image. A box is [left, top, right, bottom] in shares of it.

const SMALLEST_PX = 4; // anything less was a click
const CORNERS = [[0, 1], [2, 1], [0, 3], [2, 3]];

class FrameEditor {
  constructor(parent) {
    const tool = (kind, label) => h("button", { "data-tool": kind, onclick: () => this.choose(kind) }, label);
    this.root = parent.appendChild(h("div", { class: "editor" },
      h("div", { class: "bar" }, this.tools = [tool("mask", "Draw a mask"), tool("crop", "Draw the crop")], this.hint = h("span")),
      this.sheet = h("div", {
        class: "sheet",
        onpointerdown: (event) => this.begin(event),
        onpointermove: (event) => this.drag(event),
        onpointerup: () => this.end(),
        onpointercancel: () => this.end(),
      }, this.image = h("img", { alt: "The whole image", draggable: "false" }), this.layer = h("div", { class: "layer" }))));
    this.choose("mask");
  }

  choose(kind) {
    this.kind = kind;
    for (const tool of this.tools) tool.setAttribute("aria-pressed", tool.dataset.tool === kind);
    this.hint.textContent = kind === "mask" ? "Drag over a clock or a menu." : "Drag around the radar window.";
  }

  // The boxes are taken from the server once, or its answer to one drag would undo the next.
  show({ picture, crop, masks }, send) {
    this.send = send;
    if (this.image.src !== picture.src) this.image.src = picture.src;
    this.sheet.style.maxWidth = `${(62 * picture.width) / picture.height}vh`;
    this.boxes ??= [...(crop ? [{ kind: "crop", edges: crop }] : []), ...masks.map((edges) => ({ kind: "mask", edges }))];
    if (!this.dragged) this.draw();
  }

  draw() {
    this.layer.replaceChildren(...this.boxes.map((box) => {
      const [left, top, right, bottom] = box.edges.map((edge) => 100 * edge);
      const grip = (attributes, moved) => Object.assign(h("i", attributes), { grip: { box, moved } });
      const remove = () => { this.boxes = this.boxes.filter((other) => other !== box); this.report(); };
      return h("div", { class: `box ${box.kind}`, style: `left:${left}%;top:${top}%;width:${right - left}%;height:${bottom - top}%` },
        box.kind === "mask" && grip({ class: "body" }, [0, 1, 2, 3]),
        CORNERS.map((edges) => grip({ class: "corner", style: `left:${edges[0] * 50}%;top:${(edges[1] - 1) * 50}%` }, edges)),
        h("button", { class: "remove", "aria-label": `Remove this ${box.kind}`, title: `Remove this ${box.kind}`, onclick: remove }, "×"));
    }));
  }

  shares({ clientX, clientY }) {
    const { x, y, width, height } = this.image.getBoundingClientRect();
    return [(clientX - x) / width, (clientY - y) / height];
  }

  begin(event) {
    if (event.button || event.target.matches("button")) return;
    event.preventDefault();
    this.sheet.setPointerCapture(event.pointerId);
    const from = this.shares(event);
    const { box, moved } = event.target.grip ?? { box: { kind: this.kind, edges: [...from, ...from] }, moved: [2, 3] };
    this.dragged = { box, moved, from, edges: box.edges, before: this.boxes };
  }

  drag(event) {
    if (!this.dragged) return;
    const { box, moved, from, edges } = this.dragged;
    let by = this.shares(event).map((share, axis) => share - from[axis]);
    if (moved.length === 4) by = by.map((step, axis) => Math.min(Math.max(step, -edges[axis]), 1 - edges[axis + 2]));
    const [a, b, c, d] = edges.map((edge, i) => Math.min(Math.max(edge + moved.includes(i) * by[i % 2], 0), 1));
    box.edges = [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)];
    const others = this.boxes.filter((other) => other.kind !== "crop");
    if (!this.boxes.includes(box)) this.boxes = box.kind === "crop" ? [box, ...others] : [...this.boxes, box];
    this.draw();
  }

  end() {
    if (!this.dragged) return;
    const { box, edges, before } = this.dragged, [left, top, right, bottom] = box.edges;
    this.dragged = null;
    if (Math.min((right - left) * this.image.clientWidth, (bottom - top) * this.image.clientHeight) >= SMALLEST_PX) return this.report();
    Object.assign(box, { edges });
    this.boxes = before;
    this.draw();
  }

  report() {
    const of = (kind) => this.boxes.filter((box) => box.kind === kind).map((box) => box.edges);
    this.draw();
    this.send("boxes", { crop: of("crop")[0] ?? null, masks: of("mask") });
  }
}
