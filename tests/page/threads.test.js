// A thread opens on its ranking. AGG_THREADS names a folder of labelled threads.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { inProject } from "./browser.js";
import { agg, lds, llamaBench, post, use, useAtBothWidths } from "./harness.js";

const pages = ["page1.html", "page2.html"].map(name => inProject(`docs/examples/thread/${name}`));
const members = async reader => (await reader.texts("#ranking td.first")).map(cell => cell.split(/\s|Edit/)[0]);

useAtBothWidths("a thread opens on its ranking, with its members in sight", {}, async (reader, page) => {
  await reader.choose(pages[0]);
  await (await page.$("#chooser")).uploadFile(pages[1]);
  await page.waitForSelector("[aria-label='Remove page1.html'] ~ [aria-label='Remove page2.html']");
  await reader.settled();
  assert.ok((await reader.isInSight("#ranking td.first")) && (await reader.isInSight("#ranking td.shown")));
  assert.ok((await members(reader)).every(name => /^member\db?$/.test(name)));
  assert.ok((await reader.text("#standing")).includes(`In ${(await reader.text("#ranking th.shown")).replaceAll("_", " ")} `));
  assert.doesNotMatch(await reader.text("#answer"), /other pages|(?<!html, )line \d+\b(?! of)/);
});

useAtBothWidths("any row leads to its correction, also of the member's name", {}, async (reader, page) => {
  await reader.give(Array.from({ length: 60 }, (_, at) => post(at, `member${at + 1}`, `GTX 980:\n${lds(2100.5 - at)}`)).join(""));
  await reader.click("Correct a card", "summary");
  assert.match(await reader.text("#corrections"), /first 50 of 60/);
  await page.focus("#ranking tr:nth-child(59) td.figure button");
  await reader.tabTo("#ranking tr:last-child .correct");
  await reader.press("Enter");
  await reader.tabTo("dialog [name=device]");
  await page.keyboard.type("GTX 970");
  await reader.tabTo("dialog [name=author]");
  await page.keyboard.type("renamed");
  await reader.press("Enter");
  await reader.press("Escape");
  const rows = await reader.texts("#ranking tbody tr");
  assert.match(rows[59], /renamed[^]*GTX 970/);
  assert.equal(rows.filter(own => own.includes("GTX 980")).length, 59);
});

use("a member's row is corrected with all its runs", {}, async reader => {
  await reader.choose(...pages);
  await reader.page.click("[aria-label^='Edit member1']");
  await reader.settled();
  await reader.type("dialog [name=device]", "GTX 980 Ti\n");
  await reader.click("Use this card for the other question too");
  await reader.press("Escape");
  assert.equal((await members(reader)).filter(name => name === "member1").length, 1);
  assert.match(await reader.text("#ranking table"), /GTX 980 Ti/);
});

use("one member's card is never offered to another", {}, async reader => {
  await reader.give(post(1, "member1", lds(2000.5)) + post(2, "member2", lds(1500.5)) + post(3, "member1", lds(2010.5)));
  await reader.type(".question [list]", "GeForce GTX 980\n");
  await reader.click("Use this card for the other question too");
  assert.deepEqual((await reader.texts("#ranking tbody tr")).map(own => /GTX 980/.test(own)), [true, false]);
});

use("two runs without an author get a field each", {}, async (reader, page) => {
  await reader.give(`GTX 980:\n${lds(2000.5)}\nSame here:\n${lds(1900.5)}`);
  assert.equal((await page.$$(".question")).length, 2);
});

use("as measured, each language model has a ranking of its own", {}, async reader => {
  await reader.give(post(1, "member1", `RTX 3090:\n${llamaBench(150)}`) + post(2, "member2", `RTX 4090:\n${llamaBench(100, "llama 13B Q4_0", "6.86 GiB | 13.02 B")}`));
  assert.equal((await reader.texts("#ranking table")).length, 2);
});

const folder = process.env.AGG_THREADS;
const names = folder ? readdirSync(folder) : [];
for (const labels of names.filter(name => name.endsWith(".labels.json"))) {
  const stem = labels.replace("labels.json", "");
  const [text, definition] = [/\.(txt|md|html|json)$/, /\.toml$/].map(ending => names.find(name => name.startsWith(stem) && name !== labels && ending.test(name)));
  use(`the labelled thread ${text} is ranked with its members`, {}, async reader => {
    await reader.choose(...[text, definition].filter(Boolean).map(name => join(folder, name)));
    const tools = definition ? ["--tools", definition] : [];
    assert.equal(await reader.copied("reply as Markdown"), agg([join(folder, text)], "check", "--format=markdown", ...tools));
    const labelled = new Set(JSON.parse(readFileSync(join(folder, labels), "utf8")).measurements.map(own => own.author).filter(Boolean));
    if (labelled.size < 2) return;
    await reader.page.evaluate(() => scrollTo(0, 0));
    assert.ok(await reader.isInSight("#ranking td.first"));
    const ranked = new Set();
    for (const benchmark of await reader.page.$$eval("#benchmark option", all => all.map(own => own.value))) {
      await reader.pick("#benchmark", benchmark);
      (await members(reader)).forEach(name => ranked.add(name));
    }
    assert.deepEqual([...labelled].filter(name => !ranked.has(name)), []);
  });
}
