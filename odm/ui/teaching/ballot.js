// Follows radar.js in one module. Each answer carries the token of the scene on screen, and no
// second one leaves until the server has stored the first and sent another token.

const BOUNCE_MS = 250;
const PATIENCE_MS = 8000;

class Ballot {
  constructor(parent) {
    this.root = add(parent, "div", { class: "ballot" });
    this.radar = new Radar(this.root);
    const panel = add(this.root, "div", { class: "panel" });
    add(panel, "div", {}, "How complex is this scene?");
    this.levels = [1, 2, 3, 4, 5].map((level) => this.button(panel, String(level), "", "level"));
    this.comment = add(panel, "input", { placeholder: "Comment (optional)", "aria-label": "Comment" });
    const others = add(panel, "div", { class: "others" });
    this.button(others, "skip", "Skip (S)");
    this.undo = this.button(others, "undo", "Undo (U)");
    this.bar = add(panel, "progress", { "aria-label": "Progress" });
    this.count = add(panel, "div", { class: "count" });
    this.status = add(panel, "div", { class: "status", role: "status" });
    this.sentAt = -Infinity;
    const listener = (event) => (this.root.isConnected ? this.onKey(event) : removeEventListener("keydown", listener, true));
    addEventListener("keydown", listener, true);
  }

  button(parent, action, text, kind = "") {
    const button = add(parent, "button", { class: kind, "data-action": action }, text);
    button.onclick = (event) => {
      button.blur(); // or a held Enter would click it again
      if (event.detail < 2) this.answer(action);
    };
    return button;
  }

  onKey(event) {
    const target = event.composedPath()[0];
    if (target === this.comment && ["Enter", "Escape"].includes(event.key)) target.blur();
    // A select box keeps the focus after a choice, but is not being typed in once it has closed.
    const typing = target.matches?.("textarea, input:not([type=range], [type=checkbox], [aria-expanded=false])");
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    // By position as well, for layouts whose digits need Shift.
    const digit = /^[1-5]$/.exec(event.key)?.[0] ?? /^Digit([1-5])$/.exec(event.code)?.[1];
    const action = digit ?? { s: "skip", u: "undo" }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    this.answer(action);
  }

  answer(action) {
    const button = this.root.querySelector(`[data-action="${action}"]`);
    if (this.waiting || button.disabled || performance.now() - this.sentAt < BOUNCE_MS) return;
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
    this.levels.forEach((button, i) => {
      const { name, description, colour, ink } = data.levels[i];
      if (button.title === description) return;
      button.title = description;
      button.replaceChildren();
      add(button, "b", { style: `background:${colour};color:${ink}` }, i + 1);
      add(button, "span", {}, name);
      add(button, "small", {}, description);
    });
    this.comment.maxLength = data.maxComment;
    this.undo.disabled = !data.canUndo;
    this.bar.hidden = data.left === null;
    Object.assign(this.bar, { max: data.voted + data.left, value: data.voted });
    this.count.textContent = `${data.voted} rated` + (data.left === null ? "" : `, ${data.left} to go`);
    if (data.token === this.token) return;
    this.root.dataset.token = this.token = data.token;
    if (!data.keepComment) this.comment.value = "";
    this.release(data.status);
    this.radar.show({ ...data.view, mode: "loop" });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  (parentElement.ballot ??= new Ballot(parentElement)).show(data, setTriggerValue);
}
