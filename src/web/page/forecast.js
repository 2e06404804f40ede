// Lays out what other cards would give with a run's language model.

/** @param {{tables: Grid[], faults: string[], markdown: string, bbcode: string}} forecasts */
const forecastView = ({ tables, faults, ...texts }) => [
  faults.map(text => element("p", { class: "fault" }, withCode(text))),
  tables.map(grid => [element("p", {}, element("b", {}, grid.title)), plainTable(grid), grid.notes.map(text => note(text))]),
  tables.length > 0 && row(copyButtons("prediction", () => texts)),
];
