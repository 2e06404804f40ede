// Has the engine bring the page up to date with the reader's work, one step after the other.
const [paste, patterns] = [byId("paste"), byId("patterns")];
const work = new Work(workChanged);
const [questions, rowQuestions, lessonView] = [new Questionnaire(work), new Questionnaire(work), new LessonView(work)];
const intake = new Intake(work, paste, { onWay: showWay, onLink: openLink });

/** A step that takes longer shows that it is working, and is broken off by new input. */
const PATIENCE_MS = 400;
const WARM_UPS = 4;
/** The parts of the page in their order, by what the engine says that it opens on. */
const ORDERS = {
  answer: ["answer", "forecast", "comparison", "marks", "teaching"],
  ranking: ["comparison", "answer", "forecast", "marks", "teaching"],
  lesson: ["teaching", "comparison", "answer", "forecast", "marks"],
};

let engine = new Engine();
let shelf;
let unreadable = [];
/** The files that were too large to be read, and so are not kept either. */
let refused = new Set();
let told;
/** What the page opens on. It is settled anew only for new input, so that nothing moves under a correction. */
let opensOn;
let summaries = new Map();
/** The arrival whose place the engine has already been asked about. */
let placed;
/** The questions of the row whose correction is open. */
let correcting;
let compared;
const FIRST_VIEW = { benchmark: "", normalize: "none", test: null, is_by_member: null, is_full: false };
let view = FIRST_VIEW;

const isEmpty = () => !work.shown;
const showProblems = problems => fill(byId("problems"), problems.map(text => element("p", {}, text)));
const benchmark = () => told?.benchmarks.find(({ name }) => name === view.benchmark);
const askedView = () => ({ ...view, is_by_member: benchmark().has_authors && (view.is_by_member ?? true) });

function hideResults() {
  told = undefined;
  for (const id of ORDERS.answer) byId(id).hidden = true;
}

function showRuns() {
  fill(byId("runs"), runsView(work, summaries));
  fill(byId("files"), filesView(work));
  fill(byId("arrival"), arrivalView(work));
  fill(byId("undoing"), undoView(work));
  byId("clear").hidden = isEmpty() && !work.state.taught.text;
  byId("kept").hidden = byId("clear").hidden || work.shown?.example != null;
  byId("welcome").hidden = !isEmpty();
  document.body.classList.toggle("filled", !isEmpty());
}

// ---- The steps. Each asks the engine, and returns what shows its response.

async function openInputs() {
  const all = work.state.runs.flatMap(run => [
    ...(run.text.trim() ? [{ run: run.key, name: runName(run), is_pasted: true, size: run.text.length, content: run.text }] : []),
    ...run.files.map(file => ({ run: run.key, name: file.name, is_pasted: false, size: file.size, content: file })),
  ]);
  engine.hasInputs = true;
  const opened = await engine.ask({ ask: "open", files: all });
  const wanted = new Set(opened.wanted);
  [unreadable, refused] = [opened.unreadable, new Set(all.filter((_, index) => !wanted.has(index)).map(({ content }) => content))];
  keep();
}

async function answer() {
  if (isEmpty()) return () => (hideResults(), showProblems([]));
  const [{ runs, shown, taught }, arrival] = [work.state, work.arrival?.run !== placed ? work.arrival : undefined];
  const asked = runs.map(run => ({ key: run.key, name: runName(run), supplied: run.supplied }));
  const response = await engine.ask({ ask: "answer", runs: asked, shown, before: arrival?.target.key, taught });
  return () => {
    placed = work.arrival?.run;
    if (response.is_addition) return void work.place("added");
    told = response;
    summaries = new Map(runs.map((run, index) => [run.key, told.summaries[index]]));
    showRuns();
    showAnswer();
  };
}

function showAnswer() {
  const { has_text, has_results, way } = told;
  if (!opensOn) {
    opensOn = told.opens_on;
    fill(byId("parts"), (ORDERS[opensOn] ?? ORDERS.answer).map(byId));
    fill(byId("compared"), (opensOn === "answer" ? ["standing", "ranking"] : ["ranking", "standing"]).map(byId));
    byId("teaching").open = opensOn === "lesson";
    if (way) fill(byId("way"), wayView(way));
  }
  showProblems(unreadable.map(name => `${name} cannot be read. If it is a folder, open it and drop its files.`).concat(told.refusals));
  byId("answer").hidden = !has_text || way != null || !(has_results || told.notices.length);
  byId("marks").hidden = !has_text || way != null;
  byId("teaching").hidden = !has_text || way != null;
  byId("forecast").hidden = !told.has_model;
  byId("teaching").firstElementChild.textContent = opensOn !== "lesson" ? "Teach it another tool" : has_results ? "How this tool is read" : "agg does not know this tool yet";
  byId("answer").className = told.tone;
  fill(byId("opening"), has_results ? withCode(told.reply.opening) : "No results were found in this text.");
  fill(byId("gauges"), told.cautions.map(text => element("p", { class: "caution" }, withCode(text))), told.gauges.map(gaugeView));
  fill(byId("change"), told.change && changeView(told.change));
  fill(byId("reply"), has_results && replyView(told), noticesView(told.notices));
  byId("outputs").hidden = !has_results;
  questions.show(told.questions, byId("questions"), byId("corrections"));

  if (!benchmark()) view = { ...view, benchmark: told.benchmarks[0]?.name ?? "", test: null };
  fill(byId("benchmark"), told.benchmarks.map(({ name }) => element("option", { value: name }, name)));
  Object.assign(byId("benchmark"), { value: view.benchmark, hidden: told.benchmarks.length < 2 });
  byId("comparison").hidden = !benchmark() || way != null;
  byId("comparison-title").textContent = opensOn === "answer" ? "Compare" : "Ranking";
  byId("normalize").querySelector(`[value=${view.normalize}]`).checked = true;
}

async function correction() {
  const asked = told && correcting && panel.open && (await engine.ask({ ask: "questions", ids: correcting.ids }));
  return () => asked && rowQuestions.show({ asked }, correcting.container);
}

async function lesson() {
  const response = told?.has_text && byId("teaching").open && (await engine.ask({ ask: "lesson" }));
  return () => response && lessonView.show(byId("lesson"), response);
}

async function forecast() {
  const response = told?.has_model && (await engine.ask({ ask: "forecast", cards: work.shown.otherCards ?? "" }));
  return () => response && fill(byId("forecasts"), forecastView(response));
}

async function marks() {
  const response = told?.has_text && (await engine.ask({ ask: "marks" }));
  return () => response && showMarks(byId("texts"), response);
}

async function comparison() {
  const response = benchmark() && (await engine.ask({ ask: "comparison", ...askedView() }));
  return () => response && ((compared = response), showComparison());
}

function showComparison() {
  const { name, about, has_authors } = benchmark();
  const saveCsv = async () => save("ranking.csv", await engine.ask({ ask: "ranking_csv", ...askedView() }), "text/csv");
  byId("about").textContent = `${about ? `${name}: ${about} ` : ""}${NORMALIZATIONS.get(view.normalize)[1]}`;
  fill(byId("tests"), choice("test", "Rank by", compared.tests.map(own => [own, own]), compared.test, test => changeChoice({ test, order: undefined })));
  fill(byId("standing"), standingView(compared.standing));
  fill(byId("ranking"), rankingView(compared, view, has_authors, { change: changeChoice, correct: correctRow, saveCsv }));
}

/** Each with the part of the page that is out of date until it has run. */
const STEPS = new Map([[openInputs], [answer, "answer"], [correction, "panel"], [lesson, "lesson"], [comparison, "compared"], [forecast, "forecasts"], [marks, "texts"]]);
const due = new Set();
/** While the steps run, the promise of their end. */
let running;

function restartEngine() {
  engine.stop();
  engine = new Engine();
}

/** Changes the page, and scrolls so that the control in use stays where it is. */
function keepingPlace(change) {
  const used = document.activeElement;
  const top = () => used.getBoundingClientRect().top;
  const before = used.matches("input, select, #patterns") && !panel.open && top() >= 0 && top() < innerHeight ? top() : null;
  change();
  if (before != null && used.isConnected) scrollBy(0, top() - before);
}

async function runSteps() {
  // What asks for several steps in one go is done by then.
  await null;
  while (due.size) {
    const [run, id] = [...STEPS].find(([step]) => due.has(step));
    const timer = setTimeout(() => (byId("busy").hidden = isEmpty()), PATIENCE_MS);
    due.delete(run);
    try {
      const show = await run();
      if (show && !due.has(run)) keepingPlace(show);
      if (id && !due.has(run)) byId(id).ariaBusy = false;
      // The answer is drawn before the rest is laid out.
      if (run === answer && !document.hidden) await new Promise(done => (requestAnimationFrame(() => setTimeout(done)), setTimeout(done, PATIENCE_MS / 4)));
    } catch (error) {
      if (!(error instanceof Stopped)) giveUp(`agg has failed on this input (${error.message}).`);
    }
    clearTimeout(timer);
  }
  byId("busy").hidden = true;
  running = undefined;
}

/** Runs this step. All the others rest on the first two, and so follow those. */
function refresh(step) {
  if (step === openInputs && !byId("busy").hidden) restartEngine();
  const all = [...STEPS.keys()];
  const first = engine.hasInputs ? all.indexOf(step) : 0;
  for (const own of first > 1 ? [step] : all.slice(first)) {
    due.add(own);
    byId(STEPS.get(own))?.setAttribute("aria-busy", true);
  }
  running ??= runSteps();
}

/** The answer to all that has been typed. */
async function currentAnswer() {
  questions.flush();
  await running;
  return told;
}

function giveUp(message) {
  restartEngine();
  due.clear();
  STEPS.forEach(id => byId(id)?.setAttribute("aria-busy", false));
  hideResults();
  showProblems([message]);
}

// ---- The reader's work

function cannotKeep() {
  byId("kept").textContent = "This browser does not let the page keep anything, so a reload empties it.";
  byId("kept").className = "fault";
}

function keep() {
  shelf?.save(work.state, file => !refused.has(file)).catch(cannotKeep);
}

const isSameInput = (one, other) => one.key === other.key && one.text === other.text && one.files === other.files;

function workChanged(before) {
  const { runs, shown, taught } = work.state;
  const hasOtherInput = runs.length !== before.runs.length || runs.some((run, at) => !isSameInput(run, before.runs[at]));
  const hadFocus = byId("work").contains(document.activeElement);
  if (shown !== before.shown) view = FIRST_VIEW;
  if (hasOtherInput || shown !== before.shown) (opensOn = undefined), fill(byId("way"));
  if (paste.value !== (work.shown?.text ?? "")) paste.value = work.shown?.text ?? "";
  byId("other-cards").value = work.shown?.otherCards ?? "";
  if (patterns.value !== taught.text) patterns.value = taught.text;
  showRuns();
  if (hadFocus && document.activeElement === document.body) (byId("undo") ?? paste).focus();
  if (work.arrival && work.arrival.run !== placed) byId("work").scrollIntoView({ block: "nearest" });
  // A file is kept only once it is known not to be too large.
  if (!hasOtherInput || runs.every(run => !run.files.length)) keep();
  refresh(hasOtherInput ? openInputs : answer);
}

function changeChoice(changes) {
  view = { ...view, ...changes };
  if (Object.keys(changes).join() === "order") showComparison();
  else refresh(comparison);
}

function correctRow(ids, subject) {
  correcting = { ids, container: element("div", {}) };
  openPanel(`Correct ${subject}`, correcting.container);
  refresh(correction);
}

async function showWay(key) {
  fill(byId("way"), wayView((await names).ways.find(way => way.key === key)));
  byId("way").scrollIntoView({ block: "nearest" });
}

async function openLink(fragment) {
  const { run, refusal } = await engine.ask({ ask: "open_link", fragment });
  await running;
  if (run) work.add({ key: run.key, text: run.text, supplied: run.supplied }, run.taught ?? undefined);
  else showProblems([refusal]);
}

/** A link's run joins the others, and then leaves the address, so that a reload does not bring it back. */
async function openOwnAddress() {
  const fragment = linkedFragment(location.href);
  if (fragment == null) return;
  await openLink(fragment);
  history.replaceState(null, "", location.href.split("#")[0]);
}

async function copyLink() {
  await currentAnswer();
  const { link: [fragment, text] = [], refusal } = await engine.ask({ ask: "link" });
  if (refusal) return openPanel("No link was made", paragraph(refusal));
  // A link cannot be read, so its sender is shown what it holds.
  const field = element("input", { type: "text", readonly: "", value: linkTo(fragment), "aria-label": "The link" });
  const copier = button("Copy this link", () => (copy(field.value, "the link"), field.select()), { class: "main", autofocus: "" });
  const how = location.protocol === "file:" && note("This page is a file, so your friend pastes the link into their own copy of it.");
  openPanel("The link holds this text", [row(copier, field), how, note("agg has masked what it knows to be private. Read the rest before you send it."), element("pre", {}, text)]);
}

async function measure() {
  byId("measure").disabled = true;
  fill(byId("way"));
  const text = await measureInto(byId("measuring"));
  byId("measure").disabled = false;
  byId("measure").focus();
  if (text) work.add({ text });
  else if (text === null) showWay("no_webgpu");
}

const saver = (ask, label, name, type) =>
  button(label, async () => (await currentAnswer()) && save(name, await engine.ask({ ask }), type), { id: `save-${ask}` });
fill(byId("outputs"), copyButtons("reply", currentAnswer), button("Copy link", copyLink, { id: "copy-link" }),
  saver("csv", "Save records as CSV", "records.csv", "text/csv"), saver("json", "Save JSON", "verdicts.json", "application/json"));

patterns.oninput = () => work.teach({ text: patterns.value });
byId("teaching").ontoggle = ({ target }) => told && target.open && refresh(lesson);
byId("other-cards").onchange = byId("predict").onclick = () => work.predictFor(byId("other-cards").value);
byId("measure").onclick = measure;
byId("choose").onclick = () => byId("chooser").click();
byId("chooser").onchange = ({ target }) => (intake.addFiles([...target.files]), (target.value = ""));
byId("clear").onclick = () => (work.clear(), shelf?.clear().catch(cannotKeep), paste.focus());
byId("stop").onclick = () => (giveUp("Stopped. The program agg is made for input of this size."), paste.focus());
byId("benchmark").onchange = ({ target }) => changeChoice({ benchmark: target.value, test: null, order: undefined });
panel.addEventListener("close", () => (rowQuestions.flush(), (correcting = undefined)));
darkMode.addEventListener("change", () => benchmark() && refresh(comparison));
addEventListener("hashchange", openOwnAddress);
addEventListener("pagehide", () => [questions, rowQuestions].forEach(own => own.flush()));

for (const [value, [label]] of NORMALIZATIONS) {
  const radio = Object.assign(element("input", { type: "radio", name: "normalize", value }), { checked: value === view.normalize });
  radio.onchange = () => changeChoice({ normalize: value });
  byId("normalize").append(element("label", {}, radio, label));
}

const examples = JSON.parse(byId("example-texts").textContent);
const tryExample = ({ label, text = "", files = {} }) => () => {
  work.add({ example: label, text, files: Object.entries(files).map(([name, content]) => new File([content], name)) });
  byId("clear").focus();
};
fill(byId("examples"), examples.map(example => button(example.label, tryExample(example))));

const names = engine.ask({ ask: "names" });
names.then(async ({ cards, tools }) => {
  fill(byId("cards"), cards.map(value => element("option", { value })));
  byId("tools").textContent = `It knows ${tools.join(", ")}, and listings such as those of nvidia-smi and lspci.`;
  // The first check builds tables that all later ones use, and the next few have the browser optimize the module. So they
  // are run while the reader has yet to paste.
  for (let pass = 0; pass < WARM_UPS && isEmpty(); pass++) await engine.ask({ ask: "warm_up", text: examples[0].text }).catch(() => {});
}, error => error instanceof Stopped || showProblems([`This browser cannot run agg (${error.message}).`]));

async function start() {
  try {
    const opened = await Shelf.open();
    const kept = await opened.load();
    shelf = opened;
    if (kept.runs.length || kept.taught.text) work.restore(kept);
    else if (!isEmpty()) refresh(openInputs);
  } catch {
    cannotKeep();
  }
  await openOwnAddress();
  byId("work").ariaBusy = false;
}
start();
