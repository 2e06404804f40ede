// The reader's work: the runs, their corrections and what was taught. Every change can be undone.

/**
 * @typedef {{device?: string, clock?: string, author?: string}} Supplied
 * @typedef {{name?: string, is_off?: boolean, is_lower_better?: boolean}} MetricEdit
 * @typedef {{text: string, name: string, metrics: Record<string, MetricEdit>}} Taught
 * @typedef {object} Run One paste or one drop of files, with all that was added to it. It is replaced and never changed.
 * @property {string} key
 * @property {number} number
 * @property {string} text
 * @property {File[]} files
 * @property {Record<string, Supplied>} supplied By the IDs of the questions.
 * @property {string} [otherCards] Those that its language model is predicted for.
 * @property {string} [example] Its label, if it is one of the page's examples.
 * @typedef {{runs: Run[], shown?: string, taught: Taught}} WorkState
 * @typedef {"new" | "added" | "replacing"} Placing
 * @typedef {{run: Run, before: WorkState, target: Run, placing: Placing}} Arrival A run that came while another was shown.
 */

/** @type {WorkState} */
const NO_WORK = { runs: [], taught: { text: "", name: "", metrics: {} } };
const MOST_UNDONE = 100;

/** @param {Run} run */
const runName = run => (run.example ? "the example" : `run ${run.number}`);

/** @param {Run} run */
const isBlank = run => !run.files.length && !run.text.trim();

/** @param {Run[]} runs */
const nextNumber = runs => Math.max(0, ...runs.map(run => run.number)) + 1;

class Work {
  state = NO_WORK;
  /** The last run that came, while its place can still be chosen. @type {Arrival | undefined} */
  arrival;
  /** The states before this one, each with the name of the change that ended it. @type {{state: WorkState, what: string}[]} */
  done = [];
  /** @type {{state: WorkState, what: string}[]} */
  undone = [];
  /** What was taught before an example came, and holds again once that is gone. */
  #ownTaught = NO_WORK.taught;
  #onChange;

  /** @param {(before: WorkState) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get shown() {
    return this.state.runs.find(run => run.key === this.state.shown);
  }

  /** @param {WorkState} state @param {Arrival} [arrival] */
  #become(state, arrival) {
    const before = this.state;
    [this.state, this.arrival] = [state, arrival];
    this.#onChange(before);
  }

  /** @param {string} what @param {Partial<WorkState>} changes @param {{isTyping?: boolean, arrival?: Arrival}} [how] Letters that follow each other are one change. */
  #change(what, changes, { isTyping = false, arrival } = {}) {
    if (!isTyping || this.done.at(-1)?.what !== what || this.undone.length) this.done = [...this.done.slice(-MOST_UNDONE), { state: this.state, what }];
    this.undone = [];
    this.#become({ ...this.state, ...changes }, arrival);
  }

  /** @param {Run} run @param {Partial<Run>} changes */
  #with(run, changes) {
    return this.state.runs.map(own => (own === run ? { ...run, ...changes } : own));
  }

  /** What was kept on the device comes before what was given while that was being read. @param {WorkState} kept */
  restore(kept) {
    const merged = (/** @type {WorkState} */ { runs, shown, taught }) => {
      const own = runs.map(run => ({ ...run, number: run.number + nextNumber(kept.runs) - 1 }));
      return { runs: [...kept.runs, ...own], shown: shown ?? kept.shown, taught: taught.text ? taught : kept.taught };
    };
    this.done = this.done.map(({ state, what }) => ({ state: merged(state), what }));
    this.#become(merged(this.state));
  }

  /** A run of the reader's own takes the place of an example. @param {Partial<Run>} given @param {Taught} [taught] */
  add(given, taught) {
    const runs = this.state.runs.filter(run => !run.example && !isBlank(run));
    const before = { ...this.state, runs, taught: taught ?? (this.shown?.example ? this.#ownTaught : this.state.taught) };
    this.#ownTaught = before.taught;
    const known = runs.find(run => !run.files.length && run.text.trim() === given.text?.trim());
    if (known) return this.show(known.key);
    const key = given.key && runs.every(run => run.key !== given.key) ? given.key : crypto.getRandomValues(new Uint32Array(2)).join("-");
    const run = { text: "", files: [], supplied: {}, ...given, key, number: nextNumber(runs) };
    const target = runs.find(own => own === this.shown);
    this.#change(`adding ${runName(run)}`, { ...before, runs: [...runs, run], shown: key }, { arrival: target && { run, before, target, placing: "new" } });
  }

  /** Gives the last run that came another place. @param {Placing} placing */
  place(placing) {
    if (!this.arrival) return;
    const { run, before, target } = this.arrival;
    const text = [target.text, run.text].filter(Boolean).join("\n\n");
    const placed = { new: run, added: { ...target, text, files: [...target.files, ...run.files] }, replacing: { ...run, number: target.number } }[placing];
    const runs = placing === "new" ? [...before.runs, run] : before.runs.map(own => (own === target ? placed : own));
    this.done[this.done.length - 1].what = { new: `adding ${runName(run)}`, added: `adding to ${runName(target)}`, replacing: `replacing ${runName(target)}` }[placing];
    this.#become({ ...before, runs, shown: placed.key }, { ...this.arrival, placing });
  }

  /** @param {string} key */
  show(key) {
    this.#become({ ...this.state, shown: key });
  }

  /** An example that is edited becomes the reader's own. @param {string} text */
  type(text) {
    const run = this.shown;
    if (!run) return this.add({ text });
    if (isBlank({ ...run, text }) && this.state.runs.length === 1) return this.remove(run);
    this.#change(`editing ${runName(run)}`, { runs: this.#with(run, { text, example: undefined }) }, { isTyping: true });
  }

  /** @param {Run} run */
  remove(run) {
    const runs = this.state.runs.filter(own => own.key !== run.key);
    const taught = run.example ? this.#ownTaught : this.state.taught;
    this.#change(`removing ${runName(run)}`, { runs, taught, shown: run.key === this.state.shown ? runs.at(-1)?.key : this.state.shown });
  }

  /** @param {File} file One of the shown run's. */
  removeFile(file) {
    const run = this.shown;
    if (!run) return;
    const files = run.files.filter(own => own !== file);
    if (isBlank({ ...run, files })) this.remove(run);
    else this.#change(`removing ${file.name}`, { runs: this.#with(run, { files }) });
  }

  /** @param {{run: string, id: string, supplied: Supplied}[]} answers */
  correct(answers) {
    const runs = this.state.runs.map(run => {
      const own = answers.filter(answer => answer.run === run.key).map(({ id, supplied }) => [id, supplied]);
      return own.length ? { ...run, supplied: { ...run.supplied, ...Object.fromEntries(own) } } : run;
    });
    this.#change("a correction", { runs });
  }

  /** @param {string} otherCards */
  predictFor(otherCards) {
    if (this.shown && otherCards !== (this.shown.otherCards ?? "")) this.#change("a prediction", { runs: this.#with(this.shown, { otherCards }) });
  }

  /** @param {Partial<Taught>} changes */
  teach(changes) {
    this.#change("teaching", { taught: { ...this.state.taught, ...changes } }, { isTyping: true });
  }

  clear() {
    this.#change("clearing", { ...NO_WORK, shown: undefined });
  }

  /** @param {Work["done"]} from @param {Work["done"]} to */
  #step(from, to) {
    const step = from.pop();
    if (!step) return;
    to.push({ state: this.state, what: step.what });
    this.#become(step.state);
  }

  undo() {
    this.#step(this.done, this.undone);
  }

  redo() {
    this.#step(this.undone, this.done);
  }
}
