// Lays out where a figure stands between low, usual and the limit.

/**
 * @typedef {{at: number, words: string}} GaugeMark
 * @typedef {{test: string, tone: string, figure: GaugeMark, low: GaugeMark | null, normal: GaugeMark, usual: GaugeMark, limit: GaugeMark | null}} Gauge
 */

/** @param {Gauge} gauge */
function gaugeView({ test, tone, figure, low, normal, usual, limit }) {
  const stretch = (/** @type {string} */ kind, /** @type {number} */ from, /** @type {number} */ to) =>
    element("span", { class: kind, style: `left: ${100 * from}%; right: ${100 - 100 * to}%` });
  const tick = (/** @type {string} */ kind, /** @type {GaugeMark | null} */ mark) => mark && element("span", { class: kind, style: `left: ${100 * mark.at}%` });
  const keys = Object.entries({ low, normal, usual, limit }).filter(([kind]) => kind !== "normal" || normal.at !== low?.at);
  return element("div", { class: `gauge ${tone}` },
    element("p", {}, `${test}: `, element("b", {}, figure.words)),
    element("div", { class: "scale", "aria-hidden": true }, low && stretch("low", 0, low.at), stretch("normal", normal.at, 1), tick("usual", usual), tick("limit", limit), tick("own", figure)),
    element("p", { class: "keys" }, keys.map(([kind, mark]) => mark && element("span", {}, element("i", { class: kind }), mark.words))));
}
