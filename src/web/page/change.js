// Lays out before and after.

/** @param {Grid} change */
const changeView = change => [element("h3", {}, change.title), element("p", {}, change.lead), plainTable(change)];
