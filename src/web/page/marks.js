// Lays out the text with its marks. It is one stop for the Tab key, and the arrow keys go from mark to mark.
const markedPieces = pieces => element("span", {}, pieces.map(([text, tone]) => (tone ? element("mark", { class: tone }, text) : text)));
const gap = lines => lines > 0 && element("div", { class: "gap" }, `${counted(lines, "line")} not shown`);

function markedText({ name, lines, skipped }) {
  const [byRow, explained] = [new Map(), []];
  const toggle = (view, { explanations, evidence }) => {
    const wasOpen = view.ariaExpanded === "true";
    box.querySelector(".explanation")?.remove();
    box.querySelector("[aria-expanded=true]")?.setAttribute("aria-expanded", false);
    box.querySelectorAll(".cited").forEach(cited => cited.classList.remove("cited"));
    if (wasOpen) return;
    view.setAttribute("aria-expanded", true);
    view.after(element("div", { class: "explanation" }, explanations.map(paragraph)));
    view.nextSibling.scrollIntoView({ block: "nearest" });
    evidence.forEach(cited => byRow.get(cited)?.classList.add("cited"));
  };
  const lineView = line => {
    const classes = ["line", line.tone, line.is_evidence ? "evidence" : "", line.has_cells ? "cells" : ""].join(" ");
    const view = element("div", { class: classes }, element("span", {}, line.number), markedPieces(line.pieces), line.tag !== "" && element("small", {}, line.tag));
    byRow.set(line.row, view);
    if (line.explanations.length) {
      const position = explained.push(view) - 1;
      Object.assign(view, { role: "button", ariaExpanded: false, tabIndex: -1 });
      view.onclick = () => getSelection().isCollapsed && toggle(view, line);
      view.onfocus = () => ((box.querySelector("[tabindex='0']").tabIndex = -1), (view.tabIndex = 0));
      view.onkeydown = event => {
        const next = { ArrowDown: position + 1, ArrowUp: position - 1, Home: 0, End: explained.length - 1 }[event.key];
        if (next != null) explained[next]?.focus();
        else if (event.key === "Enter" || event.key === " ") toggle(view, line);
        else return;
        event.preventDefault();
      };
    }
    return [gap(line.skipped), view];
  };
  const box = element("div", { class: "text", role: "group", "aria-label": name }, lines.map(lineView), gap(skipped));
  (box.querySelector(".line.wrong") ?? explained[0] ?? box).tabIndex = 0;
  return box;
}

/** Brings the first fault of a text into its box, and the figures of a table that is wider than that. */
function scrollToFault(box) {
  const first = box.querySelector(".line.wrong");
  if (first && first.offsetTop > box.clientHeight - 40) box.scrollTop = first.offsetTop - box.clientHeight / 2;
  box.scrollLeft = (box.querySelector(".cells mark")?.offsetLeft ?? 0) - box.clientWidth / 2;
}

function showMarks(container, { texts, note: cut }) {
  const hasMarks = texts.some(({ lines }) => lines.some(line => line.explanations.length));
  const text = (own, index) => {
    if (texts.length === 1) return markedText(own);
    const details = folded(own.name);
    const draw = () => details.childElementCount === 1 && scrollToFault(details.appendChild(markedText(own)));
    details.ontoggle = draw;
    details.open = index === 0;
    return details;
  };
  fill(container,
    hasMarks && note("Figures are coloured by their verdict, and the lines that give their card, clock or cause are shaded. Pick a figure’s line for its reason."),
    texts.map(text),
    cut && note(cut));
  container.querySelectorAll(".text").forEach(scrollToFault);
}
