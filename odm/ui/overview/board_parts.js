// The parts of the view that odm/ui/overview/board.py describes.

const hhmm = (time_s) => new Date(time_s * 1000).toISOString().slice(11, 16);

const namedBadge = (level) => [badge(level), " ", LEVELS[level].name];

function age(seconds) {
  if (seconds == null) return "–";
  if (seconds < 100) return `${seconds} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

function opening(open, sector, tick) {
  const go = () => open(sector, tick);
  return { tabindex: 0, onclick: go, onkeydown: (event) => event.key === "Enter" && go() };
}

const TRENDS = { rising: "↗ rising", falling: "↘ falling", steady: "→ steady", "": "–" };

const attention = (strip) => (strip.hot ? "hot" : strip.building_min ? "building" : "");
const counted = (count, thing) => `${count} ${thing}${count > 1 ? "s" : ""}`;

function tally(strips) {
  const [hot, building] = ["hot", "building"].map((kind) => strips.filter((strip) => attention(strip) === kind).length);
  return [hot && `${counted(hot, "hotspot")} now`, building && `${building} building up`].filter(Boolean).join(", ");
}

// Each centre comes where its first strip is. A single one needs no title.
function byCentre(strips) {
  const centres = new Map(strips.map((strip) => [strip.centre, []]));
  for (const strip of strips) centres.get(strip.centre).push(strip);
  return [...centres].map(([centre, strips]) => ({ title: centres.size > 1 && (centre || "Other sectors"), strips }));
}

function trend(strip) {
  if (!strip.building_min) return h("td", { class: strip.trend === "steady" && "quiet" }, TRENDS[strip.trend]);
  return h("td", { class: "doubt", title: `Building up: a hotspot in ${strip.building_min} min if this level holds` },
    `△ hotspot in ${strip.building_min} min`);
}

function disagreements(strips) {
  return Object.entries(DISAGREEMENTS).flatMap(([kind, words]) => {
    const names = strips.filter((strip) => strip.disagreement === kind).map((strip) => strip.sector);
    const more = names.length > 4 ? ` and ${names.length - 4} more` : "";
    return names.length ? [h("p", { class: "doubt" }, `≠ ${names.slice(0, 4).join(", ")}${more}: ${words}`)] : [];
  });
}

function stripTable(view, open) {
  const ages = view.mode === "Live" || view.mode === "No data"; // a recorded minute has no age
  // In a long list, what needs attention must not lie under another centre's quiet sectors.
  const centres = byCentre(view.strips), urgent = view.crowded && centres.length > 1 ? view.strips.filter(attention) : [];
  const ahead = (outlook) => h("td", { class: "ahead" }, outlook ? [
    badge(outlook.level, "expected"),
    h("small", {}, outlook.low < outlook.high ? `${outlook.low}–${outlook.high}` : "", outlook.mark),
  ] : "–");
  const near = view.ahead_min.slice(0, view.in_full);
  const brief = (outlook, minutes) => !outlook ? h("span", { class: "none quiet" }, "–") : Object.assign(badge(outlook.level, "expected"),
    { title: `${hhmm(view.tick + 60 * minutes)}: level ${outlook.level}, range ${outlook.low}–${outlook.high}, from ${outlook.basis}` });
  const later = (strip) => h("td", { class: "later" }, view.ahead_min.slice(near.length).map((minutes) => brief(strip.outlook[minutes], minutes)));
  const row = (strip) => h("tr", { class: `strip ${attention(strip)}`, ...opening(open, strip.sector, view.tick) },
    h("th", { title: strip.sector }, strip.sector, urgent.includes(strip) && h("small", {}, strip.centre)),
    strip.level == null ? h("td", { colspan: 5, class: "absent" }, strip.absence) : [
      h("td", {}, namedBadge(strip.level),
        strip.partial && h("small", {}, "partial"),
        strip.unfamiliar && h("small", { class: "doubt", title: "Unlike anything the model was trained on" }, "doubtful"),
        strip.disagreement && h("b", { class: "differs doubt", title: DISAGREEMENTS[strip.disagreement] }, " ≠")),
      ...[strip.aircraft, ...strip.entries].map((count, i) => h("td", { class: "number" }, againstValue(count, strip.values[i]))),
      trend(strip),
    ],
    ages && h("td", { class: "number quiet" }, age(strip.age_s)),
    near.map((minutes) => ahead(strip.outlook[minutes])), later(strip));
  const heads = h("tr", {}, h("th", {}, "Sector"), h("th", {}, "Level"), h("th", { class: "number" }, "Aircraft"),
    [20, 60].map((minutes) => h("th", { class: "number" }, "Entries", h("br"), `${minutes} min`)),
    h("th", {}, "Trend"), ages && h("th", { class: "number" }, "Data age"),
    near.map((minutes) => h("th", { title: "The outlook: the level expected, and its range" }, `+${minutes} min`)),
    h("th", { title: "Point at a level for its time and range" }, "Each half hour", h("br"), "to +3 h"));
  const colspan = heads.children.length;
  const group = ({ title, strips }) => {
    const folded = strips.filter((strip) => strip.folded).map((strip) => strip.sector);
    const unseen = folded.length > 0 && h("small", { title: folded.join(", ") }, `No data: ${counted(folded.length, "sector")} not in the recording`);
    return h("tbody", {},
      (title || unseen) && h("tr", { class: "centre" }, h("th", { colspan, scope: "rowgroup" }, title, unseen)),
      strips.filter((strip) => !strip.folded && !urgent.includes(strip)).map(row));
  };
  return h("table", {}, h("thead", {}, heads), h("tbody", {}, urgent.map(row)), centres.map(group));
}

// Those under way, then the earlier ones from the latest back, then any later in a recorded day.
function hotspotTable(view, open) {
  if (!view.hotspots.length) return h("p", { class: "quiet" }, "No hotspots in the minutes that have data.");
  const hot = new Set(view.strips.filter((strip) => strip.hot).map((strip) => strip.sector));
  const isOn = (spot) => hot.has(spot.sector) && spot.start_s <= view.tick && view.tick < spot.start_s + 60 * spot.minutes;
  const rank = (spot) => (isOn(spot) ? 0 : spot.start_s <= view.tick ? 1e6 : 2e6) + Math.abs(view.tick - spot.start_s);
  const row = (spot) => h("tr", { class: `hotspot ${isOn(spot) ? "hot" : ""}`, ...opening(open, spot.sector, spot.peak_s) },
    h("th", { title: spot.sector }, spot.sector),
    h("td", {}, hhmm(spot.start_s)),
    h("td", {}, `${spot.minutes} min`, h("small", {}, { open: "so far", "no data": "then no data", closed: "then closed" }[spot.ending])),
    h("td", {}, badge(spot.peak), " ", hhmm(spot.peak_s), spot.partial && h("small", {}, "partial")),
    h("td", {}, spot.cause));
  const heads = [`Hotspots (${view.hotspots.length})`, "Start", "Length", "Peak", "Main cause"];
  return h("table", {},
    h("thead", {}, h("tr", {}, heads.map((text) => h("th", {}, text)))),
    h("tbody", {}, [...view.hotspots].sort((a, b) => rank(a) - rank(b)).map(row)));
}

const minutesOf = (view) => (view.last_s - view.first_s) / 60 + 1;
const across = (view, time_s) => (100 * (time_s - view.first_s)) / 60 / minutesOf(view);

function heatRows(view, open, tell) {
  const row = ({ sector, partial, levels, bars }) => {
    const pointed = (event) => {
      const { left, width } = lane.getBoundingClientRect(), count = minutesOf(view);
      const minute = Math.min(Math.max(Math.floor(((event.clientX - left) / width) * count), 0), count - 1);
      return [view.first_s + 60 * minute, levels[minute]];
    };
    const onclick = (event) => {
      const [time_s, level] = pointed(event);
      if (level) open(sector, time_s);
    };
    const onmousemove = (event) => {
      const [time_s, level] = pointed(event);
      level ? tell(`${sector} at ${hhmm(time_s)}: `, ...(+level ? namedBadge(level) : [level === "-" ? "closed" : "no data"])) : tell();
    };
    const lane = h("div", { class: "lane", onclick, onmousemove, onmouseleave: () => tell() },
      h("div", { class: "cursor", style: `left:${across(view, view.tick + 30)}%` }));
    lane.insertAdjacentHTML("afterbegin", bars); // it holds nobody's text
    return h("div", { class: "row" }, h("span", { title: sector }, sector, partial && h("small", {}, "partial")), lane);
  };
  return byCentre(view.heat).flatMap(({ title, strips }) => [...(title ? [h("b", { class: "centre" }, title)] : []), ...strips.map(row)]);
}

function timeMarks(view) {
  const step_s = 60 * [5, 10, 30, 60, 120].find((step) => minutesOf(view) / step <= 13);
  const marks = [];
  for (let t = Math.ceil(view.first_s / step_s) * step_s; t <= view.last_s; t += step_s) {
    marks.push(h("span", { style: `left:${across(view, t)}%` }, hhmm(t)));
  }
  return marks;
}
