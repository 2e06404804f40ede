// Keeps the reader's work in the browser's own storage, on this device. Each run is a record, so two tabs lose nothing of each other's.

const SHELF = "work";

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = request => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

class Shelf {
  #database;
  #saved = NO_WORK;

  /** @param {IDBDatabase} database */
  constructor(database) {
    this.#database = database;
  }

  static async open() {
    const opening = indexedDB.open("agg", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(SHELF);
    return new Shelf(await resultOf(opening));
  }

  /** @returns {Promise<WorkState>} */
  async load() {
    const store = this.#database.transaction(SHELF).objectStore(SHELF);
    const [all, shown, taught] = await Promise.all([store.getAll(IDBKeyRange.bound("run ", "run!")), store.get("shown"), store.get("taught")].map(resultOf));
    // Two tabs may have given their runs the same number.
    /** @type {Run[]} */
    const runs = [];
    for (const run of /** @type {Run[]} */ (all).sort((one, other) => one.number - other.number)) runs.push({ ...run, number: Math.max(run.number, nextNumber(runs)) });
    return (this.#saved = { runs, shown: (runs.find(run => run.key === shown) ?? runs.at(-1))?.key, taught: taught ?? NO_WORK.taught });
  }

  /** @param {(store: IDBObjectStore) => void} write @returns {Promise<unknown>} */
  #write(write) {
    const transaction = this.#database.transaction(SHELF, "readwrite");
    write(transaction.objectStore(SHELF));
    transaction.commit();
    return new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: () => reject(transaction.error) }));
  }

  /** Writes what has changed. An example is not kept. @param {WorkState} state @param {(file: File) => boolean} isKept */
  save(state, isKept) {
    const [before, runs] = [this.#saved, state.runs.filter(run => !run.example)];
    const taught = runs.length < state.runs.length ? before.taught : state.taught;
    this.#saved = { ...state, runs, taught };
    return this.#write(store => {
      before.runs.filter(old => runs.every(run => run.key !== old.key)).forEach(old => store.delete(`run ${old.key}`));
      runs.filter(run => !before.runs.includes(run)).forEach(run => store.put({ ...run, files: run.files.filter(isKept) }, `run ${run.key}`));
      if (taught !== before.taught) store.put(taught, "taught");
      if (runs.length) store.put(state.shown, "shown");
    });
  }

  /** Also takes what other tabs have kept. */
  clear() {
    this.#saved = NO_WORK;
    return this.#write(store => store.clear());
  }
}
