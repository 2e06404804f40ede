// Lays out the answer, its questions and what a pattern matches.

/** A command stands between backticks. */
function withCode(text) {
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? element("code", {}, part) : part)) : text;
}
const paragraph = text => element("p", {}, withCode(text));
const folded = (summary, ...children) => element("details", {}, element("summary", {}, summary), children);

function findings({ entries }) {
  const entry = ({ label, place, lines }) =>
    element("li", { class: "wrong" }, element("b", {}, label.replaceAll("_", " ")), ` ${place}`, lines.map(paragraph));
  return entries.length > 0 && element("ul", {}, entries.map(entry));
}

function replyView({ reply, long_reply }) {
  const labelled = ([label, text]) => element("p", {}, element("b", {}, `${label}: `), withCode(text));
  return [
    findings(reply),
    reply.notes.concat(reply.closing ? [["Bad nodes", reply.closing]] : []).map(labelled),
    long_reply && folded(`${counted(long_reply.entries.length, "finding")} in full`, findings(long_reply)),
    reply.totals && note(reply.totals),
  ];
}

function noticesView(notices, isOpen) {
  const view = notices.length > 0 && folded(`${counted(notices.length, "remark")} on the text`, notices.map(paragraph));
  if (view) view.open = isOpen;
  return view;
}

const NOTHING_KNOWN = "agg reads a tool’s output as the tool printed it, with its headings, and tables with the columns device, " +
  "benchmark, metric, value and unit. It does not read figures in prose. For a tool that it does not know, give a pattern below.";
const ASKS = { device: "Which card ran this?", model: "Which model is it?", clock: "At what clock did it run?" };

/** `supplied` holds what is typed into the fields, and `supply` is told of each change. */
function questionView(question, supplied, supply, unnamedOthers) {
  const { id, place, lack, why, candidates, faults } = question;
  const own = (supplied[id] ??= { device: "", clock: "" });
  const field = (key, label, attributes) => {
    const input = element("input", { type: "text", id: `${key}-${id}`, value: own[key], autocomplete: "off", ...attributes });
    let sent = own[key];
    input.oninput = () => {
      own[key] = input.value;
      if (key === "device" && cardNames.has(input.value)) input.onchange();
    };
    input.onchange = () => sent !== own[key] && ((sent = own[key]), supply());
    return element("label", {}, label, input);
  };
  const pick = (name, questions) => () => {
    for (const other of questions) supplied[other.id].device = name;
    byId(`clock-${id}`).closest(".question").focus({ preventScroll: true });
    supply();
  };
  const canShare = own.device && !faults.length && unnamedOthers.length > 0;
  return element("div", { class: lack ? "question asking" : "question", id: `question-${id}`, role: "group", "aria-label": place, tabindex: -1 },
    element("p", {}, lack && element("b", {}, `${ASKS[lack]} `), place),
    note(why),
    candidates.length > 0 && row(candidates.map(name => button(name, pick(name, [question])))),
    element("div", { class: "row fields" },
      field("device", "Card", { list: "cards", placeholder: "Type or pick a name" }),
      field("clock", "Core clock, MHz", { inputmode: "decimal" })),
    faults.map(text => element("p", { class: "fault" }, text)),
    canShare && row(button(`The same card for the other ${unnamedOthers.length}`, pick(own.device, unnamedOthers))));
}

function questionsView({ asked, settled, more }, supplied, supply) {
  const unnamed = asked.filter(({ lack, is_answered }) => lack === "device" && !is_answered);
  const view = question => questionView(question, supplied, supply, unnamed.filter(other => other !== question));
  const keptOpen = (id, summary, questions) => {
    const details = folded(summary, questions.map(view));
    return Object.assign(details, { id, open: byId(id)?.open ?? false });
  };
  const [first, rest] = [asked.slice(0, 3), asked.slice(3)];
  return [
    first.map(view),
    rest.length > 0 && keptOpen("more-questions", `${counted(rest.length + more, "more question")}`, rest),
    more > 0 && note(`${more} of them follow once these are answered.`),
    settled.length > 0 && keptOpen("settled", "Correct a card or a clock", settled),
  ];
}

function lessonView({ status, lines, definition, suggestions }, usePattern) {
  const line = ({ line, pieces, reading }) =>
    element("div", { class: "line" }, element("span", {}, line), markedPieces(pieces), element("small", {}, reading));
  return [
    status && paragraph(status),
    lines.length > 0 && element("div", { class: "text" }, lines.map(line)),
    suggestions.length > 0 && row("From your text: ", suggestions.map(pattern => button(pattern, () => usePattern(pattern)))),
    definition && row(button("Save the definition", () => save("tool.toml", definition, "text/plain"), { id: "save-definition" })),
  ];
}
