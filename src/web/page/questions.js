// Lays out the questions. Their fields are made once, so that a new answer never disturbs what is being typed.
const ASKS = { device: "Which card ran this?", model: "Which model is it?", clock: "At what clock did it run?" };
const FIELDS = ["device", "clock", "author"];
const QUESTIONS_IN_SIGHT = 3;
const TYPING_PAUSE_MS = 500;

class QuestionForm {
  #above = element("div", {});
  #below = element("div", {});
  /** Something is typed that has not been handed over. */
  isEdited = false;

  /** A question stays in the list that it first stood in. `onChange` is told whether more may be typed. */
  constructor({ id, run, place, is_of_thread }, isAsked, onChange) {
    const field = (key, label, attributes) => {
      const input = (this[key] = element("input", { type: "text", autocomplete: "off", name: key, ...attributes }));
      input.oninput = () => ((this.isEdited = true), onChange(true));
      input.onkeydown = ({ key }) => void (key === "Enter" && onChange(false));
      return element("label", { class: key }, label, input);
    };
    const fields = [field("device", "Card", { list: "cards" }), field("clock", "Clock, MHz", { inputmode: "decimal" }), field("author", "Member")];
    const shown = element("div", { class: "row fields" }, fields.slice(0, is_of_thread ? 3 : 2));
    this.view = element("div", { class: "question", role: "group", "aria-label": place, tabindex: -1 }, this.#above, shown, this.#below);
    Object.assign(this, { id, run, isAsked, onChange });
  }

  /** `unnamed` are the same owner's other forms that ask for a card, and `supplied` is what the reader's work holds. */
  show({ device, author, place, lack, why, candidates, faults }, unnamed, supplied) {
    const pick = (name, forms) => () => {
      forms.forEach(form => ((form.device.value = name), (form.isEdited = true)));
      this.view.focus({ preventScroll: true });
      this.onChange(false);
    };
    const others = unnamed.length === 1 ? "the other question" : `the other ${unnamed.length} questions`;
    FIELDS.filter(key => !this.isEdited && this[key].value !== (supplied[key] ?? "")).forEach(key => (this[key].value = supplied[key] ?? ""));
    this.view.classList.toggle("asking", lack != null);
    [this.device.placeholder, this.author.placeholder] = [device ?? "Type or pick a name", author ?? ""];
    fill(this.#above, element("p", {}, lack && element("b", {}, `${ASKS[lack]} `), place), note(why),
      candidates.length > 0 && row(candidates.map(name => button(name, pick(name, [this])))));
    fill(this.#below, faults.map(text => element("p", { class: "fault" }, text)),
      this.device.value !== "" && !faults.length && unnamed.length > 0 && row(button(`Use this card for ${others} too`, pick(this.device.value, unnamed))));
  }
}

class Questionnaire {
  #forms = new Map();
  #more = folded("");
  #settled = folded("Correct a card, a clock or a name");
  #pause;

  constructor(work) {
    this.work = work;
  }

  /** Hands over what is being typed, without waiting for a pause. */
  flush() {
    if (this.#pause) this.#changed(false);
  }

  #changed = mayGoOn => {
    clearTimeout(this.#pause);
    this.#pause = mayGoOn && setTimeout(this.#changed, TYPING_PAUSE_MS, false);
    if (mayGoOn) return void (byId("answer").ariaBusy = true);
    const edited = [...this.#forms.values()].filter(form => form.isEdited);
    edited.forEach(form => (form.isEdited = false));
    const answerOf = form => ({ run: form.run, id: form.id, supplied: Object.fromEntries(FIELDS.map(key => [key, form[key].value])) });
    if (edited.length) this.work.correct(edited.map(answerOf));
  };

  /** `container` gets those that are open, and `below` the others. */
  show({ asked, settled = [], more = 0, more_settled = 0 }, container, below) {
    const all = [...asked, ...settled];
    for (const question of all.filter(({ id }) => !this.#forms.has(id))) {
      this.#forms.set(question.id, new QuestionForm(question, asked.includes(question), this.#changed));
    }
    const formOf = ({ id }) => this.#forms.get(id);
    // In the panel of a row, all the questions are of one card.
    const unnamed = asked.filter(({ lack, is_answered, owner }) => (lack === "device" || !below) && !is_answered && owner != null);
    const supplied = ({ run, id }) => this.work.state.runs.find(({ key }) => key === run)?.supplied[id] ?? {};
    all.forEach(own => formOf(own).show(own, unnamed.filter(other => other !== own && other.owner === own.owner).map(formOf), supplied(own)));
    const ids = new Set(all.map(({ id }) => id));
    const forms = [...this.#forms].filter(([id]) => ids.has(id)).map(([, form]) => form);
    const [open, others] = [true, false].map(isAsked => forms.filter(form => form.isAsked === isAsked).map(form => form.view));
    const rest = open.splice(QUESTIONS_IN_SIGHT);
    this.#more.firstChild.textContent = counted(rest.length + more, "more question");
    fill(this.#more, this.#more.firstChild, rest, more > 0 && note(`${more} of them follow once these are answered.`));
    fill(this.#settled, this.#settled.firstChild, others,
      more_settled > 0 && note(`These are the first ${others.length} of ${others.length + more_settled}. “Edit” in a row of the ranking leads to any of them.`));
    fill(container, open, rest.length > 0 && this.#more);
    if (below) fill(below, others.length > 0 && this.#settled);
  }
}
