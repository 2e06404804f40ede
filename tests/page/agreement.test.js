// The committed page has to answer as the command does. AGG names the binary, and AGG_MORE_PASTES further files.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, before, test } from "node:test";
import { Reader, inProject, launch } from "./browser.js";
import { agg } from "./harness.js";

const filesIn = folder => readdirSync(inProject(folder)).map(name => inProject(join(folder, name)));

/** A file's IDs are made from its whole path, which a page does not learn. */
const verdicts = json => JSON.parse(json, (key, value) => (["id", "block"].includes(key) ? undefined : value));
const withoutIds = csv => csv.replace(/\b[0-9a-f]{16}\b/g, "");

let browser, reader;
before(async () => (reader = await Reader.open((browser = await launch()))));
after(() => browser.close());

// Chromium opens no file whose path holds `..`.
const more = process.env.AGG_MORE_PASTES?.split("\n").filter(Boolean).map(path => realpathSync(path)) ?? [];
const single = [...filesIn("tests/fixtures"), ...filesIn("corpus/live"), inProject("docs/examples/slow-link.txt"), ...more];
const thread = filesIn("docs/examples/thread");

for (const paths of [...single.map(path => [path]), thread, filesIn("docs/examples/cluster")]) {
  test(`the answer to ${paths.map(path => basename(path))} is that of agg check`, async () => {
    await reader.choose(...paths);
    const expected = verdicts(agg(paths, "check", "--json"));
    if (!expected.length && more.includes(paths[0])) return assert.match(await reader.text("#teaching"), /does not know this tool/);
    assert.deepEqual(verdicts((await reader.saved("Save JSON")).text), expected);
    assert.equal(await reader.copied("reply as Markdown"), agg(paths, "check", "--format=markdown"));
    assert.doesNotMatch(await reader.text("#answer"), /--(device|clock|catalog|findings|all)\b/);
    assert.deepEqual(reader.incidents, []);
  });
}

test("a thread's tables, charts and CSV are those of agg report and agg export", async context => {
  const charts = mkdtempSync(join(tmpdir(), "agg-"));
  context.after(() => rmSync(charts, { recursive: true }));
  await reader.choose(...thread);
  assert.equal(await reader.copied("reply as BBCode"), agg(thread, "check", "--format=bbcode"));
  assert.equal(withoutIds((await reader.saved("Save records as CSV")).text), withoutIds(`\ufeff${agg(thread, "export", "--format=csv")}`));
  await reader.click("best run", "label");
  for (const [name, label] of [["none", "as measured"], ["per-cu", "per CU"], ["per-clock", "per clock"], ["peak", "% of peak"]]) {
    await reader.click(label, "#normalize label");
    assert.equal(await reader.copied("table as Markdown"), agg(thread, "report", "-n", name, "--format=markdown", "--out", charts));
    assert.equal((await reader.saved("Save table as CSV")).text, `\ufeff${agg(thread, "report", "-n", name, "--format=csv")}`);
    const chart = await reader.saved("chart as SVG");
    assert.equal(chart.text, readFileSync(join(charts, chart.name), "utf8"));
  }
  await reader.click("best run", "label");
  assert.equal(await reader.copied("table as BBCode"), agg(thread, "report", "-n", "peak", "--by=author,device", "--best", "--format=bbcode"));
});
