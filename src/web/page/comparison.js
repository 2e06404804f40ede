// Lays out the standing among the corpus, and the ranking.

const savablePicture = picture =>
  pictureView(picture, row(
    button("Save chart as PNG", () => savePng(picture)),
    button("Save chart as SVG", () => save(`${picture.name}.svg`, picture.svg, "image/svg+xml"))));

function standingView({ statement, chart }) {
  return [element("h3", {}, "Among the corpus, agg’s built-in results"), element("p", {}, statement), chart && savablePicture(chart)];
}

/** `change` takes the keys of the view that the reader has changed, and `correct` the IDs of a row's questions. */
function rankingView(ranking, view, hasAuthors, { change, correct, saveCsv }) {
  const { figures, runs, questions } = ranking;
  const openFigure = index => openPanel(figures[index].title, figurePanel(figures[index], runs, view.normalize));
  const option = (key, label, isChecked) => {
    const box = Object.assign(element("input", { type: "checkbox", id: key }), { checked: isChecked });
    box.onchange = () => change({ [key]: box.checked });
    return element("label", {}, box, label);
  };
  const table = (grid, index) => {
    const key = `table-${index}`;
    const rowControl = line => {
      const ids = line.cells.flatMap(cell => questions[cell.figure] ?? []);
      const attributes = { id: `${key}-correct-${grid.rows.indexOf(line)}`, class: "correct", "aria-label": `Edit ${line.subject}` };
      return ids.length > 0 && button("Edit", () => correct(ids, line.subject), attributes);
    };
    const figureView = ({ text, figure }) => button(text, () => openFigure(figure), { id: `figure-${figure}` });
    const use = { key, figures, order: view.order, onOrder: order => change({ order }), figureView, rowControl };
    return [
      grid.rows.length > 0 && [element("p", {}, element("b", {}, grid.title)), ranking.has_rivals && grid.lead && element("p", {}, grid.lead), tableView(grid, grid.rows, use)],
      grid.notes.map(text => note(text)),
    ];
  };
  const hasRows = ranking.tables.some(({ rows }) => rows.length);
  return [
    !ranking.has_rivals && element("h3", {}, "The pasted figures"),
    ranking.tables.map(table),
    ranking.note && note(ranking.note),
    element("div", { class: "choices" }, hasAuthors && option("is_by_member", "Each member’s best run", view.is_by_member ?? true), option("is_full", "Every result", view.is_full)),
    hasRows && [
      note("A figure opens its source lines and its calculation."),
      row(copyButtons("table", () => ranking), button("Save table as CSV", saveCsv, { id: "save-ranking" })),
    ],
    ranking.charts.map(savablePicture),
  ];
}
