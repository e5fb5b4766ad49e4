// A count against its monitoring value, as odm/workflows/monitor/counts.py has them.

const DISAGREEMENTS = {
  level: "The level is high, although the counts are within their values.",
  count: "A count is over its value, although the level is not high.",
};

function againstValue(count, value) {
  if (count == null) return "–";
  if (value == null) return `${count}`;
  const over = count > value;
  return h("span", { class: over && "over", title: `${over ? "Over" : "Within"} the monitoring value of ${value}` },
    `${over ? "▲" : ""}${count}`, h("span", { class: "quiet" }, `/${value}`));
}
