// Lays out the answer.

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

/** A line that could not be read may be the one that matters, so the first few are always in sight. */
function noticesView(notices) {
  const [first, rest] = [notices.slice(0, 3), notices.slice(3)];
  return [
    first.map(text => element("p", {}, element("b", {}, "Note: "), withCode(text))),
    rest.length > 0 && folded(`${counted(rest.length, "more note")} on the text`, rest.map(paragraph)),
  ];
}

const NOTHING_KNOWN = "agg reads a tool’s output as the tool printed it, with its headings, and tables with the columns device, " +
  "benchmark, metric, value and unit. It does not read figures in prose. For another tool, pick one of its numbers or type a pattern.";
