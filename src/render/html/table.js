// The table of a ranking, in a report and in agg.html.

/**
 * @typedef {{text: string, role: "rank" | "name" | "figure" | "detail", is_numeric: boolean}} Column
 * @typedef {{text: string, figure: number}} FigureCell
 * @typedef {string | FigureCell | {links: [string, string][]}} Cell
 * @typedef {{subject: string | null, words: string, cells: Cell[]}} GridRow
 * @typedef {{title: string, lead: string | null, columns: Column[], rows: GridRow[], notes: string[]}} Grid
 * @typedef {{value: number, is_lower_better: boolean}} Figure
 * @typedef {{column: string, isUp: boolean}} Order
 * @typedef {object} TableUse
 * @property {string} key What tells the table from the page's others, and stays when it is drawn again.
 * @property {Figure[]} figures
 * @property {Order} [order]
 * @property {(order: Order) => void} onOrder
 * @property {(cell: FigureCell) => Node} figureView
 * @property {(row: GridRow, name: string) => Node} [nameView]
 * @property {(row: GridRow) => Node} [rowControl]
 */

/** @param {Cell} cell */
const figureOf = cell => (typeof cell === "object" && "figure" in cell ? cell : undefined);

/** @param {Cell} cell */
const cellText = cell => (typeof cell === "string" ? cell : "links" in cell ? cell.links.map(([text]) => text).join(" ") : cell.text);

/** A column's name without its unit, which is the same in every normalization. @param {Column} column */
const columnName = column => column.text.replace(/ \(.*\)$/, "");

/** A link opens beside the page, which so stays as it is. @param {string} url @param {string} text */
const outerLink = (url, text) => element("a", { href: url, rel: "noreferrer", target: "_blank" }, text);

/** @param {Cell} cell */
const plainCell = cell => (typeof cell === "object" && "links" in cell ? cell.links.map(([text, url]) => [outerLink(url, text), " "]) : cellText(cell));

/** What a narrow screen has no columns for. @param {Grid} grid @param {GridRow} row @param {(column: Column, at: number) => boolean} isWanted */
function rowDetails(grid, row, isWanted) {
  const labelled = (/** @type {Column} */ column, /** @type {Cell} */ cell) => {
    if (typeof cell !== "string") return plainCell(cell);
    if (column.text === "MHz") return `${cell} MHz`;
    if (column.text === "runs") return cell === "1" ? "" : `${cell} runs`;
    return column.text === "differ in" || /^[\d.,]+$/.test(cell) ? `${column.text} ${cell}` : cell;
  };
  const contents = row.cells.map((cell, at) => isWanted(grid.columns[at], at) && !["", "–"].includes(cellText(cell)) && labelled(grid.columns[at], cell));
  return contents.filter(Boolean).map((content, index) => [index ? " · " : "", content]);
}

/** The order that puts the best first. @param {Grid} grid @param {number} at @param {Figure[]} figures @returns {Order} */
function bestFirst(grid, at, figures) {
  const [column, cell] = [grid.columns[at], grid.rows.map(row => figureOf(row.cells[at])).find(Boolean)];
  return { column: columnName(column), isUp: cell ? figures[cell.figure].is_lower_better : !column.is_numeric || column.role === "rank" };
}

/** @param {Grid} grid @param {GridRow[]} rows @param {number} at @param {TableUse} use */
function sortedRows(grid, rows, at, { figures, order }) {
  const sign = order?.isUp ? 1 : -1;
  const number = (/** @type {Cell} */ cell) => figures[figureOf(cell)?.figure ?? -1]?.value ?? parseFloat(cellText(cell).replace("~", ""));
  /** @type {(a: Cell, b: Cell) => number} */
  const compare = grid.columns[at]?.is_numeric
    ? (a, b) => Number(isNaN(number(a))) - Number(isNaN(number(b))) || sign * (number(a) - number(b)) || 0
    : (a, b) => sign * cellText(a).localeCompare(cellText(b), "en", { numeric: true });
  return at < 0 ? rows : [...rows].sort((a, b) => compare(a.cells[at], b.cells[at]));
}

/** Keeps the heads of long tables below the bar of controls. CSS cannot do that for a table that scrolls sideways. */
function floatHeads() {
  const top = Math.max(0, document.querySelector(".controls")?.getBoundingClientRect().bottom ?? 0);
  for (const head of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".ranking thead"))) {
    const table = /** @type {HTMLElement} */ (head.parentElement).getBoundingClientRect();
    head.style.translate = `0 ${Math.max(0, Math.min(top - table.top, table.height - 2 * head.offsetHeight))}px`;
  }
}
addEventListener("scroll", floatHeads, { passive: true });

/** How far each table was scrolled sideways, by its key. @type {Map<string, number>} */
const sideways = new Map();

/** @param {Grid} grid @param {GridRow[]} rows Those of the grid that are shown. @param {TableUse} use */
function tableView(grid, rows, use) {
  const { key, figures, order } = use;
  const sortedAt = grid.columns.findIndex(column => columnName(column) === order?.column);
  const first = (/** @type {string} */ role) => grid.columns.findIndex(column => column.role === role);
  const [nameAt, shownAt] = [first("name"), grid.columns[sortedAt]?.role === "figure" ? sortedAt : first("figure")];
  const value = (/** @type {GridRow} */ row) => figures[figureOf(row.cells[shownAt])?.figure ?? -1]?.value ?? 0;
  const most = Math.max(...rows.map(value));
  const classes = (/** @type {Column} */ column, /** @type {number} */ at) =>
    [column.role, column.is_numeric && "n", at === nameAt && "first", at === shownAt && "shown", column.text === "differ in" && "long"].filter(Boolean).join(" ");

  const headers = grid.columns.map((column, at) => {
    const sorter = element("button", { type: "button", id: `${key}-sort-${at}` }, column.text);
    sorter.onclick = () => use.onOrder(order && at === sortedAt ? { ...order, isUp: !order.isUp } : bestFirst(grid, at, figures));
    return element("th", { scope: "col", class: classes(column, at), "aria-sort": at === sortedAt ? (order?.isUp ? "ascending" : "descending") : null }, sorter);
  });
  const content = (/** @type {GridRow} */ row, /** @type {number} */ at) => {
    const [cell, figure] = [row.cells[at], figureOf(row.cells[at])];
    if (figure) return [use.figureView(figure), at === shownAt && element("span", { class: "bar", style: `width: ${(100 * value(row)) / most}%` })];
    if (at !== nameAt) return plainCell(cell);
    const below = rowDetails(grid, row, ({ role }, other) => other !== nameAt && (role === "name" || role === "detail"));
    return [use.nameView?.(row, cellText(cell)) ?? cellText(cell), use.rowControl?.(row), element("small", { class: "below" }, below)];
  };
  const places = new Map(grid.rows.map((row, place) => [row, place]));
  const lines = sortedRows(grid, rows, sortedAt, use).map(row =>
    element("tr", { id: `${key}-row-${places.get(row)}`, "data-place": row.subject }, grid.columns.map((column, at) => element("td", { class: classes(column, at) }, content(row, at)))));

  const box = scrolling(grid.title, element("table", { class: "ranking" }, element("thead", {}, element("tr", {}, headers)), element("tbody", {}, lines)));
  box.onscroll = () => sideways.set(key, box.scrollLeft);
  // By then the table is in the page.
  queueMicrotask(() => ((box.scrollLeft = sideways.get(key) ?? 0), floatHeads()));
  return box;
}

/** A table without figures to sort by or to open. @param {Pick<Grid, "title" | "columns" | "rows">} grid */
function plainTable({ title, columns, rows }) {
  const numeric = (/** @type {Column} */ column) => (column.is_numeric ? "n" : null);
  const head = element("tr", {}, columns.map(column => element("th", { scope: "col", class: numeric(column) }, column.text)));
  const line = (/** @type {GridRow} */ { cells }) => element("tr", {}, cells.map((cell, at) => element("td", { class: numeric(columns[at]), "data-label": columns[at].text }, plainCell(cell))));
  return scrolling(title, element("table", { class: "plain" }, element("thead", {}, head), element("tbody", {}, rows.map(line))));
}
