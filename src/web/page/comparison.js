// Lays out the standing among the corpus, and the ranking.

/** A chart of bars as text and boxes, which a phone can show at full size. */
function barsView({ title, subtitle, bars: { bars, axis } }) {
  const most = Math.max(...bars.map(({ value }) => value));
  const bar = ({ label, value, figure, vendor, is_own, is_estimate }) =>
    element("li", { class: is_own ? "own" : null }, element("span", {}, label), element("span", {}, figure),
      element("span", { class: `bar ${vendor?.toLowerCase()} ${is_estimate ? "estimate" : ""}`, style: `width: ${(100 * value) / most}%` }));
  return element("div", { class: "narrow-only" }, element("b", {}, `${title}, ${axis}`), note(subtitle), element("ol", { class: "bars" }, bars.map(bar)));
}

function pictureView(picture) {
  const image = chart(picture);
  image.firstChild.alt = [picture.title, ...(picture.bars?.bars ?? []).map(({ label, figure }) => `${label}: ${figure}`)].join("; ");
  image.classList.toggle("wide-only", picture.bars != null);
  return element("figure", {}, image, picture.bars && barsView(picture), row(
    button("Save chart as PNG", () => savePng(picture)),
    button("Save chart as SVG", () => save(`${picture.name}.svg`, picture.svg, "image/svg+xml"))));
}

function standingView({ statement, tests, test, chart }, pickTest) {
  return [
    element("h3", {}, "Among the corpus, agg’s built-in results"),
    element("div", { class: "choices" }, choice("test", "Test", tests.map(name => [name, name]), test, pickTest)),
    element("p", {}, statement),
    chart && pictureView(chart),
  ];
}

function tableView({ title, columns, rows, notes }, openFigure) {
  const content = cell => {
    if (cell.figure != null) return button(cell.text, () => openFigure(cell.figure));
    return cell.links?.map(([text, url]) => [element("a", { href: url, rel: "noreferrer", target: "_blank" }, text), " "]) ?? (cell || null);
  };
  const classes = ({ role, is_numeric }) => `${role} ${is_numeric ? "n" : ""}`;
  const cell = (own, at) => element("td", { class: classes(columns[at]) + (own === "–" ? " wide-only" : ""), "data-label": columns[at].text }, content(own));
  const head = element("tr", {}, columns.map(column => element("th", { scope: "col", class: classes(column) }, column.text)));
  const body = element("tbody", {}, rows.map(({ cells }) => element("tr", {}, cells.map(cell))));
  return [
    rows.length > 0 && [element("p", {}, element("b", {}, title)), scrolling(title, element("table", { class: "plain" }, element("thead", {}, head), body))],
    notes.map(text => note(text)),
  ];
}

/** `change` takes the keys of the view that the reader has changed. */
function rankingView(ranking, view, hasAuthors, change) {
  const openFigure = index => {
    fill(dialog, figurePanel(ranking.figures[index], ranking.runs, view.normalize, dialog));
    dialog.showModal();
  };
  const option = (key, label) => {
    const box = Object.assign(element("input", { type: "checkbox", id: key }), { checked: view[key] });
    box.onchange = () => change({ [key]: box.checked });
    return element("label", {}, box, label);
  };
  const hasRows = ranking.tables.some(({ rows }) => rows.length);
  return [
    element("h3", {}, ranking.has_rivals ? "Ranking of the pasted results" : "The pasted figures"),
    element("div", { class: "choices" }, hasAuthors && option("is_by_member", "Each member’s best run"), option("is_full", "Every result")),
    ranking.tables.map(table => tableView(table, openFigure)),
    ranking.note && note(ranking.note),
    hasRows && [note("A figure opens its source lines and its calculation."), row(copyButtons("table", () => ranking))],
    ranking.charts.map(pictureView),
  ];
}
