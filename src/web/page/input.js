// Takes what is pasted, dropped or chosen. Nothing that comes replaces what is there.

/** A browser takes seconds to lay out a longer text in a field, so that becomes a file. */
const LONGEST_IN_FIELD = 200_000;
const LINK_KEY = "run";

/** What a link of this page holds, if the text is one. @param {string} text */
const linkedFragment = text => text.trim().match(new RegExp(`^.*#${LINK_KEY}=([\\w-]*).*$`))?.[1];

/** The address of a file names the reader's folders, and leads nowhere on another machine. @param {string} fragment */
const linkTo = fragment => `${location.protocol === "file:" ? "agg.html" : location.origin + location.pathname}#${LINK_KEY}=${fragment}`;

class Intake {
  #work;
  #field;
  #other;

  /**
   * @param {Work} work
   * @param {HTMLTextAreaElement} field
   * @param {{onWay: (key: string) => void, onLink: (fragment: string) => void}} other What is no run.
   */
  constructor(work, field, other) {
    this.#work = work;
    this.#field = field;
    this.#other = other;
    field.oninput = () => work.type(field.value);
    addEventListener("paste", event => this.#take(event, /** @type {ClipboardEvent} */ (event).clipboardData));
    addEventListener("dragover", event => (event.preventDefault(), document.body.classList.add("dropping")));
    addEventListener("dragleave", () => document.body.classList.remove("dropping"));
    addEventListener("drop", event => (document.body.classList.remove("dropping"), this.#take(event, event.dataTransfer)));
  }

  /** @param {File[]} added */
  async addFiles(added) {
    const isDefinition = (/** @type {File} */ { name, size }) => /\.toml$/i.test(name) && size <= LONGEST_IN_FIELD;
    const isPicture = (/** @type {File} */ { type }) => /^image\/(?!svg)/.test(type);
    const [definition, files] = [added.find(isDefinition), added.filter(file => !isDefinition(file) && !isPicture(file))];
    const taught = definition && { ...NO_WORK.taught, text: await definition.text() };
    if (files.length) this.#work.add({ files }, taught);
    else if (taught) this.#work.teach(taught);
    if (definition) toast(`${definition.name} now teaches its tool${this.#work.shown ? "" : ". Paste that tool’s output"}.`);
    if (added.some(isPicture)) this.#other.onWay("picture");
  }

  /** Whether the text goes where the caret is: a word into a field, a line into the middle of the run, or anything in place of a selection. @param {Event} event @param {string} text */
  #isEdit({ target, type }, text) {
    const { selectionStart, selectionEnd, value } = this.#field;
    const isOneLine = !text.trim().includes("\n");
    if (target === this.#field) return type === "paste" && value !== "" && !this.#work.shown?.example && ((isOneLine && selectionEnd < value.length) || selectionStart !== selectionEnd);
    return target instanceof HTMLTextAreaElement || (target instanceof HTMLInputElement && target.type === "text" && isOneLine);
  }

  /** @param {Event} event @param {DataTransfer | null} transfer */
  #take(event, transfer) {
    const [text, files] = [transfer?.getData("text/plain") ?? "", [...(transfer?.files ?? [])]];
    const fragment = linkedFragment(text);
    if (files.length && (!text || event.type === "drop")) this.addFiles(files);
    else if (fragment != null) this.#other.onLink(fragment);
    else if (text.length > LONGEST_IN_FIELD) this.addFiles([new File([text], "long paste")]);
    else if (this.#isEdit(event, text)) return;
    else if (text.trim()) this.#work.add({ text });
    else this.#other.onWay("blank");
    event.preventDefault();
  }
}
