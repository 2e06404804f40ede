// Lays out what other cards would give with a run's language model.

/** @param {{tables: Grid[], faults: string[]}} forecasts */
const forecastView = ({ tables, faults }) => [
  faults.map(text => element("p", { class: "fault" }, withCode(text))),
  tables.map(grid => [element("p", {}, element("b", {}, grid.title)), plainTable(grid), grid.notes.map(text => note(text))]),
];
