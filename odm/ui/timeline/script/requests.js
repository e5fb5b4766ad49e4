// What the user has asked for and the server has not confirmed yet. One request travels at a time
// and later wishes gather in the next, so that no key press is lost however fast they come.

const ANSWER_MS = 4000; // after which an idle server will not answer any more

class Requests {
  constructor(post, onLost) {
    Object.assign(this, { post, onLost });
  }

  get open() {
    return [this.sent, this.waiting].filter(Boolean);
  }

  // Steps add up, and count from the last place that was named.
  add({ by = 0, ...wish }) {
    if (["tick", "typed", "live"].some((name) => name in wish)) {
      for (const name of ["tick", "typed", "live", "by"]) delete this.waiting?.[name];
    }
    this.waiting = { ...this.waiting, ...wish, by: (this.waiting?.by ?? 0) + by };
    this.flush();
  }

  confirm(token) {
    if (token === this.sent?.token) this.sent = null;
    this.flush();
  }

  // Not during a run, which the request would only wait for.
  flush() {
    clearTimeout(this.timer);
    const busy = document.querySelector("[data-test-script-state]:not([data-test-script-state=notRunning])");
    if (busy) this.since = performance.now();
    if (!busy && !this.sent && this.waiting) {
      const request = { ...this.waiting, token: `${Math.random()}` };
      if (this.post(request)) Object.assign(this, { sent: request, waiting: null, since: performance.now() });
    }
    if (!this.open.length) return void (this.since = null);
    if (performance.now() - (this.since ??= performance.now()) < ANSWER_MS) return void (this.timer = setTimeout(() => this.flush(), 20));
    this.sent = this.waiting = this.since = null;
    this.onLost();
  }
}
