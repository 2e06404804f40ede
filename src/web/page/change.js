// Lays out before and after.

/** @param {{statement: string, rows: string[][]}} change */
function changeView({ statement, rows }) {
  /** @type {Column[]} */
  const columns = ["test", "before", "after", "change"].map((text, at) => ({ text, role: "detail", is_numeric: at === 1 || at === 2 }));
  const title = "Before and after";
  return [element("h3", {}, title), element("p", {}, statement), plainTable({ title, columns, rows: rows.map(cells => ({ subject: null, words: "", cells })) })];
}
