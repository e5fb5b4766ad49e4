// Marks the chosen scene on a Plotly chart from outside. Streamlit rebuilds a chart whose figure
// has changed, which is slow and would undo the user's zoom at every click.
export default function ({ data }) {
  const place = () => {
    const chart = document.querySelector(`.st-key-${data.chart} .js-plotly-plot`);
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
  clearInterval(window.odmCursor);
  const timer = (window.odmCursor = setInterval(place, 150));
  return () => clearInterval(timer);
}
