// "Measure my GPU": its progress, its Stop, and why it gave no figure.

const WAS_STOPPED = "Stopped, so there is no figure.";
const WAS_HIDDEN = "The tab was hidden, and a browser slows a hidden tab down, so there is no figure. Measure again, and keep the tab in sight.";

/** The GPU that WebGL uses, which is the only one that most browsers name. @returns {string} */
function webglRenderer() {
  const gl = document.createElement("canvas").getContext("webgl", { powerPreference: "high-performance" });
  const about = gl?.getExtension("WEBGL_debug_renderer_info");
  const renderer = about ? gl?.getParameter(about.UNMASKED_RENDERER_WEBGL) : "";
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return renderer ?? "";
}

/** Gives the run's text, or nothing once `container` says why. It gives `null` where there is no WebGPU. @param {HTMLElement} container */
async function measureInto(container) {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" }).catch(() => null);
  if (!adapter) return null;
  // An engine of its own goes on, whatever is pasted meanwhile.
  const [engine, stopper, doing, bar] = [new Engine(), new AbortController(), element("span", {}, "Starting…"), element("progress", { "aria-label": "Measuring" })];
  const stopIfHidden = () => document.hidden && stopper.abort(WAS_HIDDEN);
  const stop = button("Stop", () => stopper.abort(WAS_STOPPED));
  document.addEventListener("visibilitychange", stopIfHidden, { signal: stopper.signal });
  stopIfHidden();
  fill(container, row(bar, stop, doing));
  stop.focus();
  try {
    const onProgress = (/** @type {string} */ title, /** @type {number} */ progress) => ((doing.textContent = `Measuring ${title}…`), (bar.value = progress));
    const text = await measureOn(adapter, { ask: request => engine.ask(request), renderer: webglRenderer(), onProgress, signal: stopper.signal });
    fill(container);
    return text;
  } catch (error) {
    const why = error instanceof Error && error.message ? ` (${error.message})` : "";
    const lost = `The browser has lost the GPU${why}, so there is no figure. Close other programs that use it, and measure again.`;
    fill(container, element("p", { class: "fault", role: "alert" }, stopper.signal.reason ?? lost));
  } finally {
    stopper.abort();
    engine.stop();
  }
}
