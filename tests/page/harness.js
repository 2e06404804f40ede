// What the tests of agg.html and of a report's page share. AGG names the binary.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, test } from "node:test";
import { Reader, inProject, launch } from "./browser.js";

const binary = process.env.AGG ?? inProject("target/debug/agg");
const folder = mkdtempSync(join(tmpdir(), "agg-"));
const browsers = new Map();

after(async () => {
  for (const browser of browsers.values()) await (await browser).close();
  rmSync(folder, { recursive: true });
});

export const slowCard = readFileSync(inProject("docs/examples/slow-link.txt"), "utf8");
export const lds = rate => `AccessType : linear\nVectorElements : 2\nBandwidth : ${rate} GB/s\n`;
export const post = (number, author, text) => `${author}\n2026-01-${String(1 + (number % 28)).padStart(2, "0")}, 10:00\n${text}\n`;

export const llamaBench = (rate, model = "llama 7B Q4_0", size = "3.56 GiB | 6.74 B") =>
  "| model | size | params | backend | ngl | test | t/s |\n|---|--:|--:|---|--:|--:|--:|\n" +
  [["pp512", 30 * rate], ["tg128", rate]].map(([test, own]) => `| ${model} | ${size} | CUDA | 99 | ${test} | ${own} ± 0.31 |\n`).join("");

export function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** It runs beside the files, so that it sees only their names, as the page does. */
export function agg(paths, ...options) {
  const ran = spawnSync(binary, [...options, ...paths.map(path => basename(path))], { cwd: dirname(paths[0]), encoding: "utf8", maxBuffer: 1 << 28 });
  assert.ifError(ran.error);
  return ran.stdout;
}

/** A test in which no script fails and nothing is fetched. `act` can open other readers, such as a friend or a second tab. */
export function use(name, { browser: kind = "chrome", url, ...options }, act) {
  test(name, async context => {
    if (!browsers.has(kind)) browsers.set(kind, launch(kind));
    const readers = [];
    const open = async other => readers[readers.push(await Reader.open(await browsers.get(kind), { ...options, ...other })) - 1];
    context.after(() => Promise.all([...new Set(readers.map(own => own.context))].map(own => own.close())));
    const reader = await open({ url: url?.() });
    await act(reader, reader.page, open);
    assert.deepEqual(readers.flatMap(own => own.incidents), []);
  });
}

/** As `use`, on a wide screen and on a phone's. */
export function useAtBothWidths(name, options, act) {
  for (const [width, height] of [[1280, 800], [390, 800]]) {
    use(`${name}, at ${width} px`, { ...options, width, height }, async (reader, ...rest) => {
      await act(reader, ...rest);
      assert.ok(await reader.fits(), "the page scrolls sideways");
    });
  }
}
