// Lays out a taught tool: its name, its figures, what they match, and the numbers that a click would add.

/**
 * @typedef {{key: string, source: string, is_lower_better: boolean}} TaughtMetric
 * @typedef {object} Lesson
 * @property {string | null} proposed
 * @property {string} name
 * @property {TaughtMetric[]} metrics
 * @property {string | null} status
 * @property {{line: number, pieces: unknown[], reading: string}[]} lines
 * @property {string | null} definition
 * @property {[string, string | null][][]} offers
 */

class LessonView {
  /** The fields are made once, so that a new lesson never disturbs what is being typed. @type {Map<string, HTMLInputElement>} */
  #fields = new Map();
  #controls = element("div", {});
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();
  #work;

  /** @param {Work} work */
  constructor(work) {
    this.#work = work;
  }

  /** @param {string} id @param {Record<string, string>} attributes @param {string | boolean} value @param {(field: HTMLInputElement) => void} onInput */
  #field(id, attributes, value, onInput) {
    /** @type {HTMLInputElement} */
    const field = this.#fields.get(id) ?? element("input", { id, autocomplete: "off", ...attributes });
    this.#fields.set(id, Object.assign(field, { placeholder: attributes.placeholder ?? "" }));
    if (typeof value === "boolean") field.checked = value;
    else if (field !== document.activeElement) field.value = value;
    field.oninput = () => onInput(field);
    return field;
  }

  /** @param {string} key @param {() => HTMLElement} make It is not called while the row has the focus, which a new row would lose. */
  #row(key, make) {
    if (!this.#rows.get(key)?.contains(document.activeElement)) this.#rows.set(key, make());
    return this.#rows.get(key);
  }

  /** @param {HTMLElement} container @param {Lesson} lesson */
  show(container, { proposed, name, metrics, status, lines, definition, offers }) {
    const work = this.#work;
    const text = () => work.state.taught.text || (proposed ?? "");
    // Whoever changes a proposal has taken it.
    const teach = (/** @type {Partial<Taught>} */ changes) => work.teach({ text: text(), ...changes });
    const nameRow = () => row(element("label", {}, "Its name ", this.#field("taught-name", { type: "text", placeholder: name }, work.state.taught.name, own => teach({ name: own.value }))));
    const metricRow = (/** @type {TaughtMetric} */ { key, source, is_lower_better }, /** @type {number} */ at) => {
      const edits = () => work.state.taught.metrics;
      const edit = (/** @type {MetricEdit} */ changes) => teach({ metrics: { ...edits(), [key]: { ...edits()[key], ...changes } } });
      return this.#row(`${at} ${key} ${source}`, () => row(
        element("label", {}, this.#field(`read-${at}`, { type: "checkbox" }, !edits()[key]?.is_off, own => edit({ is_off: !own.checked })), element("code", {}, source)),
        element("label", {}, "as ", this.#field(`metric-${at}`, { type: "text", placeholder: key }, edits()[key]?.name ?? "", own => edit({ name: own.value }))),
        element("label", {}, this.#field(`lower-${at}`, { type: "checkbox" }, is_lower_better, own => edit({ is_lower_better: own.checked })), "lower is better")));
    };
    fill(this.#controls, metrics.length > 0 && this.#row("name", nameRow), metrics.map(metricRow));

    const found = lines.map(({ line, pieces, reading }) => element("div", { class: "line" }, element("span", {}, line), markedPieces(pieces), element("small", {}, reading)));
    const teachAnd = (/** @type {string} */ addition) => () => (teach({ text: text() + addition }), container.focus({ preventScroll: true }));
    const offered = offers.map(pieces => element("p", {}, pieces.map(([piece, addition]) => (addition == null ? piece : button(piece, teachAnd(addition))))));
    fill(container,
      proposed && element("p", {}, "agg proposes to read it like this. Check that these are results, and not specifications."),
      !metrics.length && !status && paragraph(NOTHING_KNOWN),
      this.#controls,
      status && paragraph(status),
      found.length > 0 && element("div", { class: "text" }, found),
      row(proposed && button("Read and rank these", teachAnd(""), { id: "accept", class: "main" }),
        definition && button("Save the definition", () => save("tool.toml", definition, "text/plain"), { id: "save-definition" })),
      offered.length > 0 && [note("Pick a number to teach it too:"), element("div", { class: "offers" }, offered)]);
  }
}
