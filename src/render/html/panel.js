// The panel that opens over a page, as for a figure's source. It is a step in the browser's history, so Back closes it.

const panel = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/** @param {string} title @param {unknown} content @param {string} [address] The page's address while it is open. */
function openPanel(title, content, address = location.href) {
  const closer = element("button", { type: "button" }, "Close");
  closer.onclick = () => panel.close();
  panel.replaceChildren(element("header", {}, element("h3", { id: "panel-title" }, title), closer), element("div", {}, content));
  if (!history.state?.isPanel) history.pushState({ ...history.state, isPanel: true }, "", address);
  if (!panel.open) panel.showModal();
}

panel.addEventListener("close", () => !panel.open && history.state?.isPanel && history.back());
addEventListener("popstate", () => history.state?.isPanel || panel.close());
closeOnClickOutside(panel);
