// Opens a scene on another page, as Back and Forward do. See `scene_address` in choices.py.
// Streamlit then stops this page's timers at once. After `st.switch_page` one of them can still ask
// for the old page, and the new one goes blank.
function openScene({ href, parameter, timed }, sector, tick) {
  const url = new URL(href, location);
  url.searchParams.set("sector", sector);
  url.searchParams.set(parameter, timed ? new Date(tick * 1000).toISOString().replace(".000", "") : tick);
  if (url.pathname === location.pathname) return; // the second half of a double click
  History.prototype.pushState.call(history, {}, "", url); // always a step, whatever history.js thinks
  dispatchEvent(new PopStateEvent("popstate"));
}
