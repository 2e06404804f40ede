// Copies and saves.
function button(text, onClick, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.onclick = onClick;
  return made;
}
const row = (...children) => element("div", { class: "row" }, children);

/** Replaces what an element holds. A child that it has already stays in place, and the focus on the control that had it. */
function fill(container, ...children) {
  const focused = container.contains(document.activeElement) && document.activeElement.id;
  const nodes = children.flat(Infinity).filter(child => child != null && child !== false && child !== "").map(child => (child instanceof Node ? child : new Text(child)));
  const kept = new Set(nodes);
  [...container.childNodes].filter(old => !kept.has(old)).forEach(old => old.remove());
  let next = container.firstChild;
  for (const node of nodes) node === next ? (next = next.nextSibling) : container.insertBefore(node, next);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

let toastTimer;
function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 5000);
}

async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}.`);
  } catch {
    const field = element("textarea", { rows: 12, readonly: "", "aria-labelledby": "panel-title" }, text);
    openPanel("The browser keeps this page from copying. Copy the text from here.", field);
    field.select();
  }
}

/** `current` gives the texts, or a promise of them. */
const copyButtons = (noun, current) =>
  ["Markdown", "BBCode"].map(format => {
    const onClick = async () => copy((await current())[format.toLowerCase()], `the ${noun} as ${format}`);
    return button(`Copy ${noun} as ${format}`, onClick, { id: `copy-${noun}-${format.toLowerCase()}` });
  });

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
