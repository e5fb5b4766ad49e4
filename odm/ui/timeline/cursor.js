// Marks the chosen scene on a Plotly chart from outside. Streamlit rebuilds a chart whose figure
// has changed, which is slow and would undo the user's zoom at every click. It takes the
// clicks too, because Plotly's own selection answers only near a marker.
export default function ({ data, setTriggerValue }) {
  const find = () => document.querySelector(`.st-key-${data.chart} .js-plotly-plot`);
  const press = (down) => {
    const chart = find();
    if (down.button || !chart?.contains(down.target) || !down.target.closest(".nsewdrag")) return;
    addEventListener("pointerup", (up) => {
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 6) return; // a zoom
      const { xaxis } = chart._fullLayout;
      const x = Math.floor(up.clientX); // as the hover label has it
      setTriggerValue("click", xaxis.p2c(x - chart.getBoundingClientRect().left - xaxis._offset));
    }, { once: true, capture: true });
  };
  const place = () => {
    const chart = find();
    const layout = chart?._fullLayout;
    if (!layout?.xaxis?._length) return;
    const line = chart.querySelector(".odm-cursor") ?? chart.appendChild(document.createElement("div"));
    const x = layout.xaxis.d2p(data.x);
    line.className = "odm-cursor";
    line.style.cssText = `position:absolute;pointer-events:none;border-left:1.5px solid;opacity:.8;
      left:${layout.xaxis._offset + x - 1}px;top:${layout._size.t}px;height:${layout._size.h}px`;
    line.hidden = x < 0 || x > layout.xaxis._length;
  };
  place();
  window.odmCursorOff?.();
  const timer = setInterval(place, 150);
  addEventListener("pointerdown", press, true);
  return (window.odmCursorOff = () => {
    clearInterval(timer);
    removeEventListener("pointerdown", press, true);
  });
}
