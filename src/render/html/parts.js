"use strict";
// What a report's page and agg.html are both made of. Every text from the data goes into a page as a text node.
const darkMode = matchMedia("(prefers-color-scheme: dark)");

const NORMALIZATIONS = new Map([
  ["none", ["as measured", "The figures are as they were measured."]],
  ["per-cu", ["per CU", "Each figure is divided by the card's number of compute units (SMs, CUs or EUs), which takes its size out."]],
  ["per-clock", ["per clock", "Each figure is divided by the card's compute units and by its clock, which leaves what its design does."]],
  ["peak", ["% of peak", "Each figure is a share of the most that the card's cores, memory or link could give."]],
]);

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) made.setAttribute(name, value);
  made.append(...children.flat(Infinity).filter(child => child != null && child !== false));
  return made;
}
const note = (...children) => element("p", { class: "note" }, children);
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const scrolling = (label, content) => element("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, content);

function choice(id, label, options, chosen, onChange, attributes = {}) {
  const select = element("select", { id }, options.map(([value, text]) => element("option", { value }, text)));
  select.value = chosen;
  select.onchange = () => onChange(select.value);
  return options.length > 1 && element("label", attributes, label, select);
}

/** As an image, a chart can run no script, whatever its labels say. */
function chart({ title, svg }) {
  const style = darkMode.matches ? `<style>${document.getElementById("dark-chart").textContent}</style>` : "";
  const src = "data:image/svg+xml," + encodeURIComponent(svg.replace("</svg>", style + "</svg>"));
  const [, width, height] = svg.match(/width="(\d+)" height="(\d+)"/);
  return scrolling(title, element("img", { alt: title, src, width, style: `aspect-ratio: ${width} / ${height}` }));
}

function figurePanel(figure, runs, normalization) {
  const run = index => {
    const { place, url, facts, worked, quotes } = runs[index];
    const quote = ({ place, text, shows }) => [element("small", {}, place), `  ${text}`, shows && element("small", {}, `  ← ${shows}`), "\n"];
    return element("section", {},
      element("p", { class: "worked" }, worked[normalization]),
      note(url ? outerLink(url, place) : place, facts.map(fact => ` · ${fact}`)),
      element("pre", {}, quotes.map(quote)));
  };
  const more = figure.more > 0 && note(`And ${counted(figure.more, "more run")}.`);
  return [element("p", {}, figure.statement), figure.runs.map(run), more];
}

function closeOnClickOutside(dialog) {
  dialog.addEventListener("click", ({ target, offsetX, offsetY }) => {
    const isOutside = offsetX < 0 || offsetY < 0 || offsetX > dialog.offsetWidth || offsetY > dialog.offsetHeight;
    if (target === dialog && isOutside) dialog.close();
  });
}
