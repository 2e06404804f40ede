// Holds what the reader has given, and has the engine bring the page up to date, one step after the other.
const [paste, patterns] = [byId("paste"), byId("patterns")];
const questions = new Questionnaire(() => refresh(answer));

/** A browser takes seconds to lay out a longer text in a field, so that becomes a file. */
const LONGEST_IN_FIELD = 200_000;
const NAMED_FILES = 6;
/** A step that takes longer shows that it is working, and is broken off by new input. */
const PATIENCE_MS = 400;

let engine = new Engine();
let files = [];
/** The input is one of the examples, which anything of the reader's own replaces. */
let isExample = false;
let unreadable = [];
let told;
const FIRST_VIEW = { benchmark: "", normalize: "none", test: null, is_by_member: false, is_full: false };
let view = FIRST_VIEW;

const isEmpty = () => !files.length && !paste.value.trim();
const showProblems = problems => fill(byId("problems"), problems.map(text => element("p", {}, text)));
const benchmark = () => told?.benchmarks.find(({ name }) => name === view.benchmark);

function hideResults() {
  told = undefined;
  for (const id of ["answer", "questions", "teaching", "marks", "comparison"]) byId(id).hidden = true;
}

// ---- The steps. Each asks the engine, and returns what shows its response.

async function openInputs() {
  const text = paste.value.trim() ? [{ name: "paste", size: paste.value.length, content: paste.value }] : [];
  const all = text.concat(files.map(file => ({ name: file.name, size: file.size, content: file })));
  engine.hasInputs = true;
  unreadable = await engine.ask({ ask: "open", files: all });
}

async function answer() {
  const response = await engine.ask({ ask: "answer", patterns: patterns.value, supplied: questions.supplied });
  return () => {
    const isFirst = !told?.has_text;
    told = response;
    const { has_text, has_results } = told;
    showProblems(unreadable.map(name => `${name} cannot be read. If it is a folder, open it and drop its files.`).concat(told.refusals));
    byId("welcome").hidden = has_text;
    for (const id of ["answer", "questions", "teaching", "marks"]) byId(id).hidden = !has_text;
    byId("answer").className = told.tone;
    fill(byId("opening"), has_results ? withCode(told.reply.opening) : "No results were found in this text.");
    fill(byId("reply"), has_results ? replyView(told) : paragraph(NOTHING_KNOWN), noticesView(told.notices),
      !has_results && folded("The tools that it knows", note(byId("tools").textContent)));
    byId("outputs").hidden = !has_results;
    byId("save-csv").hidden = !told.benchmarks.length;
    questions.show(byId("questions"), told.questions);
    fill(byId("lesson"), lessonView(told.lesson, usePattern));
    if (isFirst || !has_results) byId("teaching").open = !has_results || patterns.value !== "";

    if (!benchmark()) view = { ...view, benchmark: told.benchmarks[0]?.name ?? "", test: null };
    if (!benchmark()?.has_authors) view = { ...view, is_by_member: false };
    fill(byId("benchmark"), told.benchmarks.map(({ name }) => element("option", { value: name }, name)));
    Object.assign(byId("benchmark"), { value: view.benchmark, hidden: told.benchmarks.length < 2 });
    byId("comparison").hidden = !benchmark();
  };
}

async function marks() {
  const response = told.has_text && (await engine.ask({ ask: "marks" }));
  return () => response && showMarks(byId("texts"), response);
}

async function standing() {
  const response = benchmark() && (await engine.ask({ ask: "standing", ...view }));
  return () => {
    if (!response) return;
    const { name, about } = benchmark();
    byId("about").textContent = `${about ? `${name}: ${about} ` : ""}${NORMALIZATIONS.get(view.normalize)[1]}`;
    fill(byId("standing"), standingView(response, test => changeView({ test })));
  };
}

async function ranking() {
  const response = benchmark() && (await engine.ask({ ask: "ranking", ...view }));
  return () => response && fill(byId("ranking"), rankingView(response, view, benchmark().has_authors, changeView));
}

/** Each with the part of the page that is out of date until it has run. */
const STEPS = [[openInputs], [answer, "answer"], [marks, "texts"], [standing, "standing"], [ranking, "ranking"]];
let nextStep = STEPS.length;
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
  const before = used.matches("input, select, #patterns") && top() >= 0 && top() < innerHeight ? top() : null;
  change();
  if (before != null && used.isConnected) scrollBy(0, top() - before);
}

async function runSteps() {
  while (nextStep < STEPS.length) {
    const step = nextStep++;
    const [run, id] = STEPS[step];
    const timer = setTimeout(() => (byId("busy").hidden = isEmpty()), PATIENCE_MS);
    try {
      const show = await run();
      if (show && nextStep > step) {
        keepingPlace(show);
        byId(id).ariaBusy = false;
      }
    } catch (error) {
      if (!(error instanceof Stopped)) giveUp(`agg has failed on this input (${error.message}).`);
    }
    clearTimeout(timer);
  }
  byId("busy").hidden = true;
  running = undefined;
}

/** Runs this step and all that follow it. Called while they run, it makes them start over. */
function refresh(step) {
  if (step === openInputs && !byId("busy").hidden) restartEngine();
  nextStep = Math.min(nextStep, engine.hasInputs ? STEPS.findIndex(([own]) => own === step) : 0);
  STEPS.slice(nextStep).forEach(([, id]) => byId(id)?.setAttribute("aria-busy", true));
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
  nextStep = STEPS.length;
  STEPS.forEach(([, id]) => byId(id)?.setAttribute("aria-busy", false));
  hideResults();
  showProblems([message]);
}

// ---- Input

function changeView(changes) {
  view = { ...view, ...changes };
  refresh("is_full" in changes || "is_by_member" in changes ? ranking : standing);
}

function usePattern(pattern) {
  patterns.value = pattern;
  patterns.focus();
  refresh(answer);
}

function inputChanged() {
  const remove = file => () => ((files = files.filter(own => own !== file)), paste.focus(), inputChanged());
  const named = files.slice(0, NAMED_FILES).map(file => button(`${file.name} ✕`, remove(file), { "aria-label": `Remove ${file.name}` }));
  fill(byId("files"), named, files.length > NAMED_FILES && `and ${files.length - NAMED_FILES} more`);
  byId("clear").hidden = isEmpty();
  document.body.classList.toggle("filled", !isEmpty());
  refresh(openInputs);
}

async function addFiles(added) {
  const isDefinition = ({ name, size }) => /\.toml$/i.test(name) && size <= LONGEST_IN_FIELD;
  const isPicture = ({ type }) => /^image\/(?!svg)/.test(type);
  const [definition, texts] = [added.find(isDefinition), added.filter(file => !isDefinition(file) && !isPicture(file))];
  if (added.some(isPicture)) toast("agg does not read screenshots. Paste the text itself.");
  if (isExample && texts.length) startOver();
  if (definition) {
    patterns.value = await definition.text();
    byId("teaching").open = true;
    toast(`${definition.name} now teaches its tool${texts.length || !isEmpty() ? "" : ". Paste that tool’s output"}.`);
  }
  files = files.concat(texts);
  inputChanged();
}

/** Takes files and long texts. Any other text goes into the field, and replaces what is there unless the caret was in it. */
function take(event, transfer) {
  const text = transfer.getData("text/plain");
  const isInField = event.target.matches?.("textarea, input") && !(isExample && event.target === paste);
  if (transfer.files.length && (!text || event.type === "drop")) addFiles([...transfer.files]);
  else if (text.length > LONGEST_IN_FIELD) addFiles([new File([text], "long paste")]);
  else if (isInField || !text) return;
  else if (isExample) startOver({ text });
  else (paste.value = text), inputChanged();
  event.preventDefault();
}

function startOver(given = {}) {
  [paste.value, patterns.value, isExample, view] = [given.text ?? "", given.patterns ?? "", "label" in given, FIRST_VIEW];
  files = Object.entries(given.files ?? {}).map(([name, text]) => new File([text], name));
  byId("normalize").querySelector("input").checked = true;
  questions.forget();
  hideResults();
  inputChanged();
}

const saver = (ask, label, name, type) =>
  button(label, async () => (await currentAnswer()) && save(name, await engine.ask({ ask }), type), { id: `save-${ask}` });
fill(byId("outputs"), copyButtons("reply", currentAnswer),
  saver("csv", "Save CSV", "records.csv", "text/csv"), saver("json", "Save JSON", "verdicts.json", "application/json"));

paste.oninput = inputChanged;
patterns.oninput = () => refresh(answer);
addEventListener("paste", event => take(event, event.clipboardData));
addEventListener("dragover", event => (event.preventDefault(), document.body.classList.add("dropping")));
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", event => (document.body.classList.remove("dropping"), take(event, event.dataTransfer)));
byId("choose").onclick = () => byId("chooser").click();
byId("chooser").onchange = ({ target }) => (addFiles([...target.files]), (target.value = ""));
byId("clear").onclick = () => (startOver(), paste.focus());
byId("stop").onclick = () => (giveUp("Stopped. The program agg is made for input of this size."), paste.focus());
byId("benchmark").onchange = ({ target }) => changeView({ benchmark: target.value, test: null, is_by_member: false });
darkMode.addEventListener("change", () => told && refresh(standing));

for (const [value, [label]] of NORMALIZATIONS) {
  const radio = Object.assign(element("input", { type: "radio", name: "normalize", value }), { checked: value === view.normalize });
  radio.onchange = () => changeView({ normalize: value });
  byId("normalize").append(element("label", {}, radio, label));
}

const examples = JSON.parse(byId("example-texts").textContent);
const tryExample = example => () => (startOver(example), byId("clear").focus());
fill(byId("examples"), examples.map(example => button(example.label, tryExample(example))));

engine.ask({ ask: "names" }).then(names => {
  fill(byId("cards"), names.cards.map(value => element("option", { value })));
  byId("tools").textContent = `It knows ${names.tools.join(", ")}, and listings such as those of nvidia-smi and lspci.`;
  // The first check builds tables that all later ones use, so one is run while the reader has yet to paste.
  if (isEmpty()) engine.ask({ ask: "warm_up", text: examples[0].text });
}, error => error instanceof Stopped || showProblems([`This browser cannot run agg (${error.message}).`]));
if (!isEmpty()) inputChanged();
