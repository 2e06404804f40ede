// The address holds all that is shown, so that a reload or a shared link opens the same view.
const packed = Uint8Array.from(atob(document.getElementById("data").textContent), letter => letter.charCodeAt(0));
const data = await new Response(new Response(packed).body.pipeThrough(new DecompressionStream("gzip"))).json();
const [main, controls, reportTitle] = [document.querySelector("main"), document.querySelector(".controls"), document.title];
const [place, filter] = ["place", "filter"].map(id => document.getElementById(id));

const MOST_NAMES = 600;
const MOST_UNFOLDED = 4;

const heading = text => element("h2", { tabindex: -1 }, text);

// ---- The address

const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const normalization = () => (NORMALIZATIONS.has(state().n) ? state().n : data.normalize);

function address(changes) {
  const entries = Object.entries({ ...state(), ...changes }).filter(([, value]) => value != null && value !== "");
  return "#" + new URLSearchParams(entries);
}

/** Another view, with the normalization and the filter of this one. */
const addressOf = view => address({ benchmark: null, card: null, listings: null, table: null, sort: null, order: null, figure: null, ...view });

/** Changes the view without a step in the browser's history. */
function change(changes) {
  history.replaceState(history.state, "", address(changes));
  show();
}

// ---- The filter

/** Runs of letters and runs of digits, so that "rtx4090" and "RTX 4090" are the same. */
const tokens = text => text.toLowerCase().match(/\p{L}+|\p{N}+|\|/gu) ?? [];

/** Commas part alternatives. All the words of one have to start somewhere in the text. */
function matcher() {
  const words = term => term.split(/\s+/).map(word => tokens(word).join("")).filter(Boolean);
  const terms = (state().q ?? "").split(",").map(words).filter(term => term.length);
  return text => {
    if (!terms.length) return true;
    const all = tokens(text);
    const has = word => all.some((_, start) => all.slice(start, start + word.length).join("").startsWith(word));
    return terms.some(term => term.every(has));
  };
}

function matchingRows(grid) {
  const matches = matcher();
  const isSearched = column => column.role === "name" || (column.role === "detail" && (!column.is_numeric || column.text === "MHz"));
  const text = row => [row.words, grid.name, ...row.cells.filter((_, at) => isSearched(grid.columns[at])).map(cellText)].join(" | ");
  return grid.rows.filter(row => matches(text(row)));
}

// ---- Tables

const figureLink = ({ text, figure }) => element("a", { href: address({ figure }), id: `figure-${figure}`, "data-figure": figure }, text);
const sortBy = ({ column, isUp }) => change({ sort: column, order: isUp ? "up" : "down" });

function ranking(key, grid, rows) {
  const order = state().sort ? { column: state().sort, isUp: state().order === "up" } : undefined;
  const nameView = (row, name) => element("a", { href: addressOf({ card: row.subject }) }, name);
  return tableView(grid, rows, { key: `table-${tokens(key).join("-")}`, figures: data.figures, order, onOrder: sortBy, figureView: figureLink, nameView });
}

// ---- Views

const viewOf = benchmark => benchmark.views[normalization()];
const figureColumns = grid => grid.columns.filter(column => column.role === "figure");

function noMatch() {
  const others = data.benchmarks.filter(benchmark => viewOf(benchmark).overview.some(grid => matchingRows(grid).length));
  const links = others.map(({ name }, index) => [index ? ", " : " There are matches in ", element("a", { href: addressOf({ benchmark: name }) }, name)]);
  return element("p", { role: "status" }, `Nothing here matches “${state().q}”.`, links);
}

/** Each with its key in the address, which says what it holds and so is the same in every normalization, and with its label. */
function tablesOf({ overview, rankings }) {
  const ofOverview = (grid, index) => {
    const columns = figureColumns(grid).map(columnName);
    const isFirst = overview.findIndex(other => other.contest === grid.contest) === index;
    const label = [grid.contest, (!isFirst || !grid.contest) && columns.join(", ")].filter(Boolean).join(": ");
    return [["overview", grid.contest, !isFirst && columns[0]].filter(Boolean).join(" "), overview.length > 1 ? label : "Overview", grid];
  };
  return [...overview.map(ofOverview), ...rankings.map(grid => [grid.name, `Every result of ${grid.name}`, grid])];
}

function benchmarkView(benchmark) {
  const [{ charts }, tables] = [viewOf(benchmark), tablesOf(viewOf(benchmark))];
  // A filter such as vector=4 finds rows that only a full table has.
  const withMatch = state().q && tables.find(([, , grid]) => matchingRows(grid).length);
  const [key, , grid] = tables.find(([own]) => own === state().table) || withMatch || tables[0];
  const isAbsent = [[state().table, key === state().table], [state().sort, grid.columns.some(column => columnName(column) === state().sort)]];
  const absent = isAbsent.find(([wanted, isThere]) => wanted && !isThere)?.[0];
  const rows = matchingRows(grid);
  const columns = figureColumns(grid).map(column => [columnName(column), column.text]);
  const showColumn = sort => sortBy(bestFirst(grid, grid.columns.findIndex(column => columnName(column) === sort), data.figures));
  const shownColumn = columns.some(([name]) => name === state().sort) ? state().sort : columns[0]?.[0];
  const isAboutLeaders = text => text.startsWith("!") && rows.slice(0, 3).some(row => row.cells.some(cell => cell.text?.endsWith("!")));
  return [
    heading(benchmark.name),
    element("p", {}, benchmark.about || "This benchmark is not built into agg, so only its name is known."),
    note(NORMALIZATIONS.get(normalization())[1], grid.rows.length ? " A figure opens its source, and a name all its results." : ""),
    element("div", { class: "choices" },
      choice("table", "Table", tables, key, table => change({ table, sort: null, order: null })),
      choice("column", "Figure", columns, shownColumn, showColumn, { class: "narrow-only" })),
    grid.rows.length ? element("h3", { id: "results" }, grid.title) : element("p", {}, "It has no figure in this normalization."),
    absent && grid.rows.length > 0 && element("p", { role: "status" }, element("b", {}, `This normalization has no “${absent}”, so another table or order is shown.`)),
    grid.lead != null && !state().q && element("p", {}, grid.lead),
    grid.notes.filter(isAboutLeaders).map(text => note(text)),
    rows.length ? ranking(key, grid, rows) : grid.rows.length > 0 && noMatch(),
    grid.notes.filter(text => !isAboutLeaders(text)).map(text => note(text)),
    charts.length > 0 && (state().q ? note("The charts show all cards, so they are hidden while there is a filter.") : charts.map(picture => element("div", { "data-place": picture.title }, pictureView(picture)))),
  ];
}

function cardView(name) {
  const section = benchmark => {
    const ownRows = grid => grid.rows.filter(row => row.subject === name);
    const { overview, rankings } = viewOf(benchmark);
    const inOverview = new Set(overview.flatMap(ownRows).flatMap(row => row.cells.map(cell => cell.figure)));
    const others = rankings.map(grid => otherResults(grid, ownRows(grid).filter(row => row.cells.some(cell => cell.figure != null && !inOverview.has(cell.figure)))));
    const lines = [...overview.flatMap(grid => ownRows(grid).map(row => cardLine(grid, row))), ...others.filter(Boolean)];
    const title = element("h3", { "data-place": benchmark.name }, element("a", { href: addressOf({ benchmark: benchmark.name, q: null }) }, benchmark.name));
    const explainsMark = text => "!~†".includes(text[0]) && lines.some(line => line.textContent.includes(text[0]));
    const notes = new Set(viewOf(benchmark).overview.flatMap(grid => grid.notes).filter(explainsMark));
    return lines.length > 0 && [title, note(benchmark.about), lines, [...notes].map(text => note(text))];
  };
  const has = (benchmark, normalize) => tablesOf(benchmark.views[normalize]).map(([, , grid]) => grid).some(grid => grid.rows.some(row => row.subject === name));
  const absent = data.benchmarks.filter(benchmark => has(benchmark, "none") && !has(benchmark, normalization())).map(({ name }) => name);
  return [
    heading(name),
    element("p", {}, data.subjects[name].facts),
    note(NORMALIZATIONS.get(normalization())[1]),
    data.benchmarks.map(section),
    absent.length > 0 && note(`Not in this normalization: ${absent.join(", ")}.`),
  ];
}

/** A card's rows of one metric that no overview has. */
function otherResults(grid, rows) {
  const at = grid.columns.findIndex(column => column.role === "figure");
  const isTelling = ({ text }) => ["parameters", "MHz", "remarks"].includes(text);
  const line = row => element("tr", {}, element("td", {}, rowDetails(grid, row, isTelling)), element("td", { class: "n figure" }, figureLink(row.cells[at])));
  const results = element("table", { class: "facts" }, element("tbody", {}, rows.map(line)));
  return rows.length > 0 && element("details", { open: rows.length <= MOST_UNFOLDED ? "" : null }, element("summary", {}, `${grid.title} (${counted(rows.length, "result")})`), results);
}

/** One line of an overview, turned on its side, with its place in each column. */
function cardLine(grid, row) {
  const figureLine = (cell, at) => {
    const own = data.figures[cell.figure];
    if (!own) return null;
    const all = grid.rows.map(other => data.figures[other.cells[at].figure]).filter(Boolean);
    const rank = 1 + all.filter(other => (own.is_lower_better ? other.value < own.value : other.value > own.value)).length;
    const cells = [[null, grid.columns[at].text], ["n figure", figureLink(cell)], ["n rank", `${rank} of ${all.length}`]];
    return element("tr", {}, cells.map(([classes, content]) => element("td", { class: classes }, content)));
  };
  const [unit, about] = [grid.title.split(": ").slice(1).join(": "), rowDetails(grid, row, ({ role }) => role === "detail")];
  return element("div", {}, element("p", {}, unit, unit && about.length ? " · " : "", about),
    element("table", { class: "facts" }, element("tbody", {}, row.cells.map(figureLine))));
}

function benchmarkTile(benchmark) {
  const grids = viewOf(benchmark).overview;
  const matches = state().q && grids.concat(viewOf(benchmark).rankings).some(grid => matchingRows(grid).length);
  if (state().q && !matches && !matcher()(`${benchmark.name} | ${benchmark.about}`)) return null;
  const [grid, rankAt] = [grids[0], grids[0].columns.findIndex(column => column.role === "rank")];
  const first = rankAt >= 0 && (matches ? matchingRows(grid) : grid.rows)[0];
  const at = first ? first.cells.findIndex(cell => cell.figure != null) : -1;
  const unit = grid.title.split(": ")[1]?.split(", ")[0] ?? "";
  const isAbovePeak = first && first.cells[at].text.endsWith("!");
  const leader = first && [` · ${matches ? "best match" : "first"}: ${first.subject}, ${grid.columns[at].text} `, figureLink(first.cells[at]),
    grid.columns[at].text.endsWith(")") ? "" : ` ${unit}`, isAbovePeak ? ", which is above its peak" : ""];
  const link = element("a", { href: addressOf({ benchmark: benchmark.name, q: matches ? state().q : null }) }, benchmark.name);
  return element("li", {}, link, element("p", {}, benchmark.about), note(counted(benchmark.cards, data.subjects_are === "Cards" ? "card" : "group"), leader));
}

function summaryView() {
  const matches = matcher();
  const names = Object.entries(data.subjects).filter(([name, { words }]) => matches(`${name} | ${words}`));
  const order = ([name]) => name.replace(/^(\d+) × (.*)/, "$2 $1").replace(/^unknown/, "\uffff");
  names.sort((a, b) => order(a).localeCompare(order(b), "en", { numeric: true }));
  const item = ([name, { facts }]) => element("li", {}, element("a", { href: addressOf({ card: name }) }, name), " ", element("small", {}, facts));
  const tiles = data.benchmarks.map(benchmarkTile).filter(Boolean);
  const benchmarks = tiles.length > 0 && [heading("Benchmarks"), element("ul", { class: "tiles" }, tiles)];
  const cards = names.length > 0 && [
    heading(data.subjects_are),
    element("ul", { class: "names" }, names.slice(0, MOST_NAMES).map(item)),
    names.length > MOST_NAMES && note(`The first ${MOST_NAMES} of ${names.length}. The filter finds the others.`),
  ];
  const unknown = state().card ?? state().benchmark;
  const missed = unknown != null && element("p", { role: "status" }, element("b", {}, `This report has no “${unknown}”, so here is its summary.`));
  if (!state().q) return [missed, benchmarks, cards, !benchmarks && listingsView()];
  return [missed, benchmarks || cards ? [cards, benchmarks] : noMatch()];
}

function listingsView() {
  const [matches, listed] = [matcher(), data.listings.flatMap(grid => grid.columns.slice(1))];
  const card = (grid, column, at) => {
    const line = ({ cells }) => cells[at] !== "–" && element("tr", {}, element("td", {}, cells[0]), element("td", { class: "n" }, cells[at]));
    const notes = grid.notes.filter(text => text.includes(column.text.replace("…", "")) || text.startsWith("~") && grid.rows.some(({ cells }) => cells[at].startsWith("~")));
    const table = element("table", { class: "facts" }, element("tbody", {}, grid.rows.map(line)));
    return at > 0 && matches(data.listing_words[listed.indexOf(column)]) && element("li", {}, element("b", {}, column.text), table, notes.map(text => note(text)));
  };
  const cards = data.listings.flatMap(grid => grid.columns.map((column, at) => card(grid, column, at))).filter(Boolean);
  const sources = data.listings.flatMap(grid => grid.notes.filter(text => text.startsWith("From ")));
  return [
    heading("Listings"),
    element("p", {}, "What deviceQuery and clinfo print about each card, and the peaks that follow from that."),
    cards.length || !state().q ? element("ul", { class: "tiles" }, cards) : noMatch(),
    sources.map(text => note(text)),
  ];
}

function showFigure(index = state().figure) {
  const figure = data.figures[Number(index ?? NaN)];
  if (!figure) return;
  // The panel is a step of its own, also where a link has opened the report with it.
  if (!history.state?.isPanel) history.replaceState({ scrolled: scrollY }, "", address({ figure: null }));
  openPanel(figure.title, figurePanel(figure, data.runs, normalization()), address({ figure: index }));
}

/** Draws what the address says, and leaves the scroll position and the focus where they are. */
function show() {
  const [{ card, listings, q }, focused, scrolled] = [state(), document.activeElement?.id, scrollY];
  const benchmark = data.benchmarks.find(({ name }) => name === state().benchmark);
  const isCard = card != null && Object.hasOwn(data.subjects, card);
  const view = isCard ? cardView(card) : benchmark ? benchmarkView(benchmark) : listings ? listingsView() : summaryView();
  // A shorter view would pull the page up under the reader.
  main.style.minHeight = `${Math.max(0, scrolled + innerHeight - main.offsetTop)}px`;
  main.replaceChildren(element("div", {}, view));
  place.value = isCard ? "card" : benchmark ? `benchmark=${benchmark.name}` : listings ? "listings" : "";
  place.querySelector("[value=card]").textContent = isCard ? card : "";
  document.title = [(isCard || benchmark || listings) && main.querySelector("h2").textContent, reportTitle].filter(Boolean).join(" · ");
  if (filter.value !== (q ?? "")) filter.value = q ?? "";
  document.querySelector(`#normalize [value=${normalization()}]`).checked = true;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  scrollTo(0, scrolled);
  showFigure();
}

// ---- Controls

function go(hash) {
  history.replaceState({ scrolled: scrollY }, "");
  history.pushState(null, "", hash);
  scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
  show();
}

place.append(
  element("option", { value: "" }, "Summary"),
  ...data.benchmarks.map(({ name }) => element("option", { value: `benchmark=${name}` }, name)),
  ...(data.listings.length ? [element("option", { value: "listings" }, "Listings")] : []),
  element("option", { value: "card", hidden: "" }));
place.onchange = () => go(addressOf(place.value === "listings" ? { listings: 1 } : { benchmark: place.value.slice("benchmark=".length) }));

/** Changes the view, and brings back what was at the top of the screen. Where that is gone, the nearest thing above it does. */
function keepingPlace(changeView) {
  const places = () => [...main.querySelectorAll("[data-place]")].filter(own => own.offsetParent).map(own => [own.dataset.place, own.getBoundingClientRect().top]);
  const [before, top] = [places(), controls.getBoundingClientRect().bottom];
  const isAtStart = main.getBoundingClientRect().top >= top - 1 || before[0]?.[1] >= top;
  changeView();
  const after = new Map(places().reverse());
  const inSight = before.filter(([, own]) => own >= top && own < innerHeight);
  const above = before.filter(([, own]) => own < top).reverse().map(([name]) => [name, top]);
  const [name, wanted] = [...inSight, ...above].find(([own]) => after.has(own)) ?? [];
  if (!isAtStart || main.firstChild.getBoundingClientRect().bottom < innerHeight / 2) scrollBy(0, name == null ? main.getBoundingClientRect().top - top : after.get(name) - wanted);
}

for (const [value, [label]] of NORMALIZATIONS) {
  const radio = element("input", { type: "radio", name: "normalize", value });
  radio.onchange = () => keepingPlace(() => change({ n: value }));
  document.getElementById("normalize").append(element("label", {}, radio, label));
}

/** The rows from the first one on the screen down, each with its distance from the top of the screen. */
const rowsInSight = () =>
  [...main.querySelectorAll(".ranking tbody tr")].map(row => [row.id, row.getBoundingClientRect().top]).filter(([, top]) => top >= controls.offsetHeight);

let scrolledBeforeFilter = 0;
filter.oninput = () => {
  if (!state().q) scrolledBeforeFilter = scrollY;
  const before = rowsInSight();
  change({ q: filter.value, card: null });
  const top = (document.getElementById("results") ?? main).getBoundingClientRect().top + scrollY - controls.offsetHeight - 8;
  // In a long list the reader stays at the nearest row that is left. A short one is shown whole.
  const isLong = main.querySelector(".ranking")?.offsetHeight > innerHeight && scrollY > top;
  const kept = isLong && before.map(([id]) => document.getElementById(id)).find(Boolean);
  const place = kept ? scrollY + kept.getBoundingClientRect().top - before[0][1] : Math.min(scrollY, top);
  scrollTo(0, filter.value ? place : scrolledBeforeFilter);
};

main.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.figure) {
    showFigure(link.dataset.figure);
  } else {
    go(link.getAttribute("href"));
    main.querySelector("h2")?.focus({ preventScroll: true });
  }
});

function restore() {
  show();
  if (history.state?.scrolled != null) scrollTo(0, history.state.scrolled);
}
history.scrollRestoration = "manual";
addEventListener("popstate", restore);
addEventListener("beforeunload", () => history.replaceState({ ...history.state, scrolled: scrollY }, ""));
darkMode.addEventListener("change", show);
controls.hidden = false;
restore();
