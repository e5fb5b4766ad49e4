// Follows radar.js in one module. Each answer carries the token of the scene on screen, and no
// second one leaves until the server has stored the first and sent another token.
//
// Besides `token` and `view`, `show` takes: `share` done (or null), the lines `count`, `status` and
// `note`, `canUndo`, the `comment` to start from (null keeps what is typed), and in a `practice`
// round the `consensus` once the scene is answered.

const BOUNCE_MS = 250;
const PATIENCE_MS = 8000;

class Ballot {
  constructor(parent) {
    this.root = parent.appendChild(h("div", { class: "ballot" }));
    this.radar = new Radar(this.root);
    this.root.append(h("div", { class: "panel" },
      h("div", {}, "How complex is this scene?"),
      this.levels = Object.entries(LEVELS).map(([level, { name }]) => this.button(level, badge(level), h("span", {}, name), h("small"))),
      this.comment = h("input", { placeholder: "Comment (optional)", "aria-label": "Comment" }),
      h("div", { class: "others" }, this.skip = this.button("skip"), this.undo = this.button("undo", "Undo (U)")),
      this.bar = h("progress", { "aria-label": "Progress" }),
      this.count = h("div", { class: "count" }),
      this.status = h("div", { class: "status", role: "status" }),
      this.note = h("div", { class: "note" })));
    this.sentAt = -Infinity;
    const listener = (event) => (this.root.isConnected ? this.onKey(event) : removeEventListener("keydown", listener, true));
    addEventListener("keydown", listener, true);
  }

  button(action, ...children) {
    const onclick = (event) => {
      event.currentTarget.blur(); // or a held Enter would click it again
      if (event.detail < 2) this.answer(action);
    };
    return h("button", { class: action in LEVELS && "vote", "data-action": action, onclick }, children);
  }

  get ready() {
    return !this.waiting && performance.now() - this.sentAt >= BOUNCE_MS;
  }

  onKey(event) {
    const target = event.composedPath()[0];
    if (target === this.comment && ["Enter", "Escape"].includes(event.key)) target.blur();
    // A select box keeps the focus after a choice, but is not being typed in once it has closed.
    const typing = target.matches?.("textarea, input:not([type=range], [type=checkbox], [aria-expanded=false])");
    if (typing || document.querySelector("[role=dialog]") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    // By position as well, for layouts whose digits need Shift.
    const digit = /^[1-5]$/.exec(event.key)?.[0] ?? /^Digit([1-5])$/.exec(event.code)?.[1];
    const action = digit ?? { s: "skip", u: "undo", ...(this.answered && { n: "skip" }) }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    this.answer(action);
  }

  answer(action) {
    const button = this.root.querySelector(`[data-action="${action}"]`);
    if (!this.ready || button.disabled) return;
    this.sentAt = performance.now();
    button.classList.add("sent");
    this.waiting = setTimeout(() => this.release("The server has not confirmed that. Try again."), PATIENCE_MS);
    this.send("answer", { token: this.token, action, comment: this.comment.value });
  }

  release(status) {
    this.waiting = clearTimeout(this.waiting);
    this.root.querySelector(".sent")?.classList.remove("sent");
    this.status.textContent = status;
  }

  show(data, send) {
    this.send = send;
    this.levels.forEach((button, i) => (button.title = button.lastChild.textContent = LEVELS[i + 1].description));
    this.comment.maxLength = data.maxComment;
    this.undo.disabled = !data.canUndo;
    this.bar.hidden = data.share === null;
    this.bar.value = data.share ?? 0;
    this.count.textContent = data.count;
    this.note.textContent = data.note;
    this.comment.hidden = this.undo.hidden = !!data.practice;
    this.root.classList.toggle("answered", (this.answered = !!data.consensus));
    this.skip.textContent = this.answered ? "Next (N)" : "Skip (S)";
    this.levels.forEach((button, i) => {
      button.disabled = this.answered;
      button.classList.toggle("consensus", data.consensus === i + 1);
    });
    if (data.token === this.token) return;
    this.root.dataset.token = this.token = data.token;
    this.comment.value = data.comment ?? this.comment.value;
    this.release(data.status);
    this.radar.show({ ...data.view, mode: "loop" });
  }
}
