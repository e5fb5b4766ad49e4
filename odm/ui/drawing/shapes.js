// What several components draw. components.py supplies LEVELS.

const levelStyle = (level) => `--colour:${LEVELS[level].colour};--ink:${LEVELS[level].ink}`;
const badge = (level, kind = "") => h("b", { class: `level ${kind}`, style: levelStyle(level), title: `${LEVELS[level].name}: ${LEVELS[level].description}` }, level);
const outline = (rings, place) => rings.map((ring) => `M${ring.map(place).join("L")}Z`).join("");

// [[west, east], [south, north]]
const extent = (points) => [0, 1].map((axis) => points.reduce(
  ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]));

// The map from points to pixels that puts the middle of an extent in the middle of the screen.
const centred = ([[west, east], [south, north]], width, height, scale) =>
  ([x, y]) => [width / 2 + (x - (west + east) / 2) * scale, height / 2 - (y - (south + north) / 2) * scale];
