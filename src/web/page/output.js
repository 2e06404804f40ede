// Copies and saves.
const dialog = document.querySelector("dialog");
closeOnClickOutside(dialog);

function button(text, onClick, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.onclick = onClick;
  return made;
}
const row = (...children) => element("div", { class: "row" }, children);

/** Replaces what an element holds, and leaves the focus on the control that had it. */
function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  container.replaceChildren(...element("div", {}, children).childNodes);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

let toastTimer;
function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 3000);
}

async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}.`);
  } catch {
    const field = element("textarea", { rows: 12, readonly: "", "aria-labelledby": "figure-title" }, text);
    const title = element("h3", { id: "figure-title" }, "The browser keeps this page from copying. Copy the text from here.");
    fill(dialog, button("Close", () => dialog.close()), title, field);
    dialog.showModal();
    field.select();
  }
}

const copyButtons = (noun, { markdown, bbcode }) =>
  [["Markdown", markdown], ["BBCode", bbcode]].map(([format, text]) =>
    button(`Copy ${noun} as ${format}`, () => copy(text, `the ${noun} as ${format}`), { id: `copy-${noun}-${format.toLowerCase()}` }));

function save(name, content, type) {
  const address = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

async function savePng({ name, svg }) {
  const image = element("img", { src: "data:image/svg+xml," + encodeURIComponent(svg) });
  await image.decode();
  const canvas = element("canvas", { width: 2 * image.naturalWidth, height: 2 * image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob(png => save(`${name}.png`, png, "image/png"));
}
