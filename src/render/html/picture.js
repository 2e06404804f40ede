// A chart, which on a phone gives way to its bars as text.

/**
 * @typedef {{label: string, value: number, figure: string, vendor: string | null, is_own: boolean, is_estimate: boolean}} Bar
 * @typedef {{name?: string, title: string, subtitle: string, svg: string, bars: {bars: Bar[], axis: string} | null}} Picture
 */

/** @param {Picture} picture @param {{bars: Bar[], axis: string}} all */
function barsView({ title, subtitle }, { bars, axis }) {
  const most = Math.max(...bars.map(({ value }) => value));
  const items = bars.map(({ label, value, figure, vendor, is_own, is_estimate }) =>
    element("li", { class: is_own ? "own" : null }, element("span", {}, label), element("span", {}, figure),
      element("span", { class: `bar ${vendor?.toLowerCase()} ${is_estimate ? "estimate" : ""}`, style: `width: ${(100 * value) / most}%` })));
  return element("div", { class: "narrow-only" }, element("b", {}, `${title}, ${axis}`), note(subtitle), element("ol", { class: "bars" }, items));
}

/** @param {Picture} picture @param {...unknown} controls */
function pictureView(picture, ...controls) {
  const image = chart(picture);
  image.firstChild.alt = [picture.title, ...(picture.bars?.bars ?? []).map(({ label, figure }) => `${label}: ${figure}`)].join("; ");
  image.classList.toggle("wide-only", picture.bars != null);
  return element("figure", {}, image, picture.bars && barsView(picture, picture.bars), controls);
}
