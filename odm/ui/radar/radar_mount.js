// Follows radar.js in one module.
export default function ({ data, parentElement }) {
  (parentElement.radar ??= new Radar(parentElement)).show(data);
}
