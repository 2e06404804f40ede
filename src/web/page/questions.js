// Lays out the questions. Their fields are made once, so that a new answer never disturbs what is being typed.
const ASKS = { device: "Which card ran this?", model: "Which model is it?", clock: "At what clock did it run?" };
const QUESTIONS_IN_SIGHT = 3;
const TYPING_PAUSE_MS = 500;

class QuestionForm {
  #above = element("div", {});
  #below = element("div", {});

  /** A question stays in the list that it first stood in. `onChange` is told whether more may be typed. */
  constructor({ id, place }, isAsked, onChange) {
    const field = (key, label, attributes) => {
      const input = (this[key] = element("input", { type: "text", id: `${key}-${id}`, autocomplete: "off", ...attributes }));
      input.oninput = () => onChange(true);
      input.onkeydown = ({ key }) => void (key === "Enter" && onChange(false));
      return element("label", {}, label, input);
    };
    const fields = element("div", { class: "row fields" }, field("device", "Card", { list: "cards" }), field("clock", "Clock, MHz", { inputmode: "decimal" }));
    this.view = element("div", { class: "question", role: "group", "aria-label": place, tabindex: -1 }, this.#above, fields, this.#below);
    Object.assign(this, { isAsked, onChange });
  }

  /** `unnamed` are the other forms that ask for a card. */
  show({ device, place, lack, why, candidates, faults }, unnamed) {
    const pick = (name, forms) => () => {
      forms.forEach(form => (form.device.value = name));
      this.view.focus({ preventScroll: true });
      this.onChange(false);
    };
    const others = unnamed.length === 1 ? "the other question" : `the other ${unnamed.length} questions`;
    this.view.classList.toggle("asking", lack != null);
    this.device.placeholder = device ?? "Type or pick a name";
    fill(this.#above, element("p", {}, lack && element("b", {}, `${ASKS[lack]} `), place), note(why),
      candidates.length > 0 && row(candidates.map(name => button(name, pick(name, [this])))));
    fill(this.#below, faults.map(text => element("p", { class: "fault" }, text)),
      this.device.value !== "" && !faults.length && unnamed.length > 0 && row(button(`Use this card for ${others} too`, pick(this.device.value, unnamed))));
  }
}

class Questionnaire {
  #forms = new Map();
  #more = folded("");
  #settled = folded("Correct a card or a clock");
  #pause;

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** What is typed into the fields, by question. */
  get supplied() {
    const typed = [...this.#forms].filter(([, { device, clock }]) => device.value || clock.value);
    return Object.fromEntries(typed.map(([id, { device, clock }]) => [id, { device: device.value, clock: clock.value }]));
  }

  /** Hands over what is being typed, without waiting for a pause. */
  flush() {
    if (this.#pause) this.#changed(false);
  }

  #changed = mayGoOn => {
    clearTimeout(this.#pause);
    this.#pause = mayGoOn && setTimeout(this.#changed, TYPING_PAUSE_MS, false);
    if (mayGoOn) byId("answer").ariaBusy = true;
    else this.onChange();
  };

  forget() {
    this.#forms.clear();
  }

  show(container, { asked, settled, more }) {
    const all = [...asked, ...settled];
    for (const question of all.filter(({ id }) => !this.#forms.has(id))) {
      this.#forms.set(question.id, new QuestionForm(question, asked.includes(question), this.#changed));
    }
    const formOf = ({ id }) => this.#forms.get(id);
    const unnamed = asked.filter(({ lack, is_answered }) => lack === "device" && !is_answered).map(formOf);
    all.forEach(question => formOf(question).show(question, unnamed.filter(other => other !== formOf(question))));
    const ids = new Set(all.map(({ id }) => id));
    const forms = [...this.#forms].filter(([id]) => ids.has(id)).map(([, form]) => form);
    const [open, others] = [true, false].map(isAsked => forms.filter(form => form.isAsked === isAsked).map(form => form.view));
    const rest = open.splice(QUESTIONS_IN_SIGHT);
    this.#more.firstChild.textContent = counted(rest.length + more, "more question");
    fill(this.#more, this.#more.firstChild, rest, more > 0 && note(`${more} of them follow once these are answered.`));
    fill(this.#settled, this.#settled.firstChild, others);
    fill(container, open, rest.length > 0 && this.#more, others.length > 0 && this.#settled);
  }
}
