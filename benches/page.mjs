// How long output/agg.html takes to answer, in Chromium. Run `npm ci` in tests/page first.
// Usage: node benches/page.mjs [FILE...]
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { PAGE, inProject, launch } from "../tests/page/browser.js";

const RUNS = 9;
const median = times => times.sort((a, b) => a - b)[times.length >> 1].toFixed(0);

/** Runs in the page. Gives the milliseconds from `start` until the answer, and until all below it, has been drawn. */
async function timePaste(text, start = performance.now()) {
  const drawn = id => new Promise(done => {
    const part = document.getElementById(id);
    const note = () => part.ariaBusy === "false" && requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    new MutationObserver(note).observe(part, { attributeFilter: ["aria-busy"] });
  });
  const times = Promise.all(["answer", "texts"].map(drawn));
  const field = document.getElementById("paste");
  field.value = text;
  field.dispatchEvent(new Event("input"));
  return times;
}

/** In a new browser, with nothing cached. A cold paste comes as soon as the page can take it, and is timed from the load's start. */
async function measure(text, isCold) {
  const browser = await launch();
  const page = await browser.newPage();
  // A browser that has just started is still busy with itself.
  await new Promise(done => setTimeout(done, 1000));
  if (isCold) await page.evaluateOnNewDocument(`addEventListener("DOMContentLoaded", () => window.times = (${timePaste})(${JSON.stringify(text)}, 0))`);
  await page.goto(PAGE);
  if (!isCold) await new Promise(done => setTimeout(done, 1000));
  const times = await (isCold ? page.evaluate(() => window.times) : page.evaluate(timePaste, text));
  await browser.close();
  return times;
}

const own = ["docs/examples/slow-link.txt", "tests/fixtures/clpeak2.txt", "corpus/live/h200.txt"].map(inProject);
console.log("| text | KB | answer, page open | all, page open | answer, from a cold load | all, from a cold load |\n|---|--:|--:|--:|--:|--:|");
for (const path of [...own, ...process.argv.slice(2)]) {
  const [text, cells] = [readFileSync(path, "utf8"), []];
  for (const isCold of [false, true]) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) runs.push(await measure(text, isCold));
    cells.push(...[0, 1].map(part => `${median(runs.map(times => times[part]))} ms`));
  }
  console.log(`| ${basename(path)} | ${(text.length / 1000).toFixed(1)} | ${cells.join(" | ")} |`);
}
