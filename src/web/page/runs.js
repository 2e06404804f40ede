// Lays out the list of runs, the files of the one that is shown, and the choice of where the last paste goes.

const NAMED_FILES = 6;

/** @param {string} text */
const capitalized = text => text[0].toUpperCase() + text.slice(1);

/** @param {Work} work @param {Map<string, string>} summaries What each run holds, by its key. */
function runsView(work, summaries) {
  return work.state.runs.map(run => {
    const title = element("b", {}, run.example ? `Example: ${run.example}` : capitalized(runName(run)));
    const shower = button([title, " ", summaries.get(run.key)], () => work.show(run.key), { id: `show-${run.key}`, "aria-pressed": run === work.shown });
    return element("li", {}, shower, button("✕", () => work.remove(run), { "aria-label": `Remove ${runName(run)}`, class: "remove" }));
  });
}

/** @param {Work} work */
function filesView(work) {
  const files = work.shown?.files ?? [];
  const named = files.slice(0, NAMED_FILES).map(file => button(`${file.name} ✕`, () => work.removeFile(file), { "aria-label": `Remove ${file.name}` }));
  return [named, files.length > NAMED_FILES && `and ${files.length - NAMED_FILES} more`];
}

/** @param {Work} work */
function arrivalView(work) {
  if (!work.arrival) return [];
  const { run, target, placing } = work.arrival;
  const done = { new: `This is ${runName(run)}.`, added: `This was added to ${runName(target)}.`, replacing: `This has replaced ${runName(target)}.` }[placing];
  /** @type {[Placing, string][]} */
  const choices = [["new", "Keep both"], ["replacing", `Replace ${runName(target)}`], ["added", `Add to ${runName(target)}`]];
  return [element("span", {}, done), choices.map(([own, label]) => button(label, () => work.place(own), { id: `place-${own}`, "aria-pressed": own === placing }))];
}

/** @param {Work} work */
function undoView(work) {
  const [last, next] = [work.done.at(-1), work.undone.at(-1)];
  return [last && button(["Undo", element("span", { class: "wide-only" }, ` ${last.what}`)], () => work.undo(), { id: "undo" }), next && button("Redo", () => work.redo(), { id: "redo" })];
}
