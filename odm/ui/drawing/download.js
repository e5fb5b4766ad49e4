// Saves the file that download.py sends.

class Download {
  show({ text, name, kind, once }) {
    if (once === window.odmDownloaded) return;
    window.odmDownloaded = once;
    const href = URL.createObjectURL(new Blob([text], { type: kind }));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
