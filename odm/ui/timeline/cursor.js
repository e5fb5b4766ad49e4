// Marks the chosen scene on a Plotly chart from outside. Streamlit rebuilds a chart whose figure
// has changed, which is slow and would undo the user's zoom at every click. It takes the
// clicks too, because Plotly's own selection answers only near a marker.

// The figure's margins are fixed, so its layout says where each time lies on the screen.
function plotArea(key) {
  const chart = document.querySelector(`.st-key-${key} .js-plotly-plot`);
  if (!chart?.layout?.xaxis?.range) return null;
  const { margin: { l, r, t, b }, xaxis: { range } } = chart.layout, { x, y, width, height } = chart.getBoundingClientRect();
  // Image numbers, or times as text without a zone.
  const [first, last] = range.map((end) => (typeof end === "string" ? Date.parse(end.replace(/[ T](.*)/, "T$1Z")) / 1000 : end));
  return { chart, l, t, left: x + l, top: y + t, width: width - l - r, height: height - t - b, first, span: last - first };
}

class Cursor {
  line = h("div", { class: "odm-cursor" });

  show({ chart: key, x }, send) {
    const press = (down) => {
      const { chart, left, top, width, height, first, span } = plotArea(key) ?? {};
      const across = (Math.floor(down.clientX) - left) / width; // as the hover label has it
      const inside = [across, (down.clientY - top) / height].every((share) => share >= 0 && share <= 1);
      if (down.button || !inside || !chart.contains(down.target)) return;
      const isZoom = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 6;
      addEventListener("pointerup", (up) => isZoom(up) || send("click", first + across * span), { once: true, capture: true });
    };
    const place = () => {
      const { chart, l, t, width, height, first, span } = plotArea(key) ?? {}, across = (x - first) / span;
      if (!chart) return;
      if (this.line.parentNode !== chart) chart.append(this.line);
      this.line.style.cssText = `left:${l + across * width - 1}px;top:${t}px;height:${height}px`;
      this.line.hidden = across < 0 || across > 1;
    };
    window.odmCursorOff?.();
    place();
    const timer = setInterval(place, 150);
    addEventListener("pointerdown", press, true);
    return (window.odmCursorOff = () => {
      clearInterval(timer);
      removeEventListener("pointerdown", press, true);
      this.line.remove();
    });
  }
}
