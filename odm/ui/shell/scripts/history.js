// One action is one step of Back. Streamlit adds a step for every parameter that a page writes,
// and two when it switches pages, the first with the new parameters on the old page.
// So only the first write after something the user did adds a step, and the others amend it.
{
  let acted = false;
  for (const kind of ["pointerup", "click", "keydown", "input", "wheel"]) {
    addEventListener(kind, () => (acted = true), { capture: true, passive: true });
  }
  addEventListener("popstate", () => (acted = false));
  const push = history.pushState;
  history.pushState = (...entry) => {
    (acted ? push : history.replaceState).apply(history, entry);
    acted = false;
  };
}
