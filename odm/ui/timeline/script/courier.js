// Hands what a fragment has worked out to the Timeline's component, which lies outside it and so is
// not sent again at every step. Either may be mounted first, so letters wait in a shared box.

class Courier {
  show(letter, send) {
    const box = (window.odmLetters ??= new Map());
    box.set(letter.slot, { letter, send });
    dispatchEvent(new Event("odm-letter"));
    return () => box.get(letter.slot)?.letter === letter && box.delete(letter.slot);
  }
}
