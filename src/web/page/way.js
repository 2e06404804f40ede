// Lays out the way on from a link, a picture or an error.

/** @param {{title: string, steps: string[]}} way */
const wayView = ({ title, steps }) => [element("h2", {}, title), element("ul", {}, steps.map(step => element("li", {}, withCode(step))))];
