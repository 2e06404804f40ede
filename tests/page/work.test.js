// The reader's work is never lost.
/* global work */
import assert from "node:assert/strict";
import { PAGE } from "./browser.js";
import { file, lds, slowCard, use, useAtBothWidths } from "./harness.js";

const mended = slowCard.replace("3.1", "24.9");
const listing = "GPU 00000000:01:00.0\n    Product Name : NVIDIA GeForce RTX 3090\n    PCI\n        GPU Link Info\n            Link Width\n                Max : 16x\n                Current : 2x\n";
const runs = reader => reader.texts("#runs button[aria-pressed]");
const field = page => page.$eval("#paste", own => own.value);

useAtBothWidths("a second paste is a run of its own, with before and after", {}, async (reader, page) => {
  await reader.give(slowCard);
  await page.focus("#paste");
  await reader.give(mended);
  assert.deepEqual(await runs(reader), ["Run 1 RTX 3090, bandwidthTest", "Run 2 RTX 3090, bandwidthTest"]);
  assert.match(await reader.text("#opening"), /RTX 3090 is fine/);
  assert.match(await reader.text("#change"), /Host copy is 8.0 times as fast now: 3.1\d* GB\/s in run 1, and 24.9\d* GB\/s/);
  assert.equal((await reader.texts("#ranking tbody tr")).length, 2);
  assert.ok(await reader.isInSight("#place-replacing"));
  assert.match(await reader.copied("reply as Markdown"), /8.0 times as fast now/);

  await reader.click("Replace run 1");
  assert.deepEqual([(await runs(reader)).length, await field(page), await reader.text("#change")], [1, mended, ""]);
  await reader.click("Add to run 1");
  assert.equal(await field(page), `${slowCard}\n\n${mended}`);
  await reader.click("Undo adding to run 1");
  assert.equal(await field(page), slowCard);
});

useAtBothWidths("a listing joins the run that asked for it, wherever it is pasted", {}, async (reader, page) => {
  await reader.give(slowCard);
  await reader.copied("reply as Markdown");
  await reader.give(listing);
  assert.equal((await runs(reader)).length, 1);
  assert.ok((await field(page)).startsWith(slowCard));
  assert.match(await reader.text("#answer"), /link of x2/);
  await reader.click("Keep both");
  assert.equal((await runs(reader)).length, 2);
});

use("another card's listing and a line at the end of the field are runs of their own", {}, async (reader, page) => {
  await reader.give(`GTX 470:\n${lds(1050.5)}`);
  await reader.give(listing);
  await page.focus("#paste");
  await reader.give("https://forum.example/t/7");
  assert.equal((await runs(reader)).length, 3);
});

use("runs are chosen, removed and brought back by keyboard", {}, async (reader, page) => {
  await reader.give(slowCard);
  await reader.give(`GTX 470:\n${lds(1050.5)}`);
  await reader.tabTo("#runs li:first-child [aria-pressed]", 200);
  await reader.press("Enter");
  assert.match(await reader.text("#opening"), /RTX 3090/);
  await reader.press("Tab");
  await reader.press("Enter");
  assert.deepEqual(await runs(reader), ["Run 2 GTX 470, LDSBandwidth"]);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Undo removing run 1");
  await reader.press("Enter");
  assert.equal((await runs(reader)).length, 2);
  await reader.tabTo("#redo");
  await reader.press("Enter");
  assert.equal((await runs(reader)).length, 1);
});

for (const browser of ["chrome", "firefox"]) {
  use(`a reload keeps the text, the files and the corrections until they are cleared, in ${browser}`, { browser }, async (reader, page) => {
    await reader.choose(file("slow.txt", slowCard));
    await page.evaluate(text => work.add({ text }), lds(1050.5));
    await reader.settled();
    await reader.type(".question [list]", "GTX 470\n");
    await reader.go();
    assert.deepEqual(await runs(reader), ["Run 1 RTX 3090, bandwidthTest", "Run 2 GTX 470, LDSBandwidth"]);
    assert.equal(await page.$eval(".question [list]", own => own.value), "GTX 470");
    assert.match(await reader.text("#kept"), /on this device only/);

    await reader.click("Clear");
    await reader.click("Undo clearing");
    assert.equal((await runs(reader)).length, 2);
    await reader.go();
    assert.equal((await runs(reader)).length, 2);
    await reader.click("Clear");
    await reader.go();
    assert.deepEqual([await runs(reader), await field(page)], [[], ""]);
  });
}

use("an example is kept once it is edited", {}, async reader => {
  await reader.click("A slow card");
  await reader.type("#paste", "Mine");
  await reader.go();
  assert.deepEqual(await runs(reader), ["Run 1 RTX 3090, bandwidthTest"]);
});

use("two tabs keep each other's runs", {}, async (reader, page, open) => {
  const other = await open({ context: reader.context });
  await other.give(`GTX 470:\n${lds(1050.5)}`);
  await page.bringToFront();
  await reader.give(slowCard);
  await reader.go();
  assert.deepEqual((await runs(reader)).map(own => own.slice(0, 5)), ["Run 1", "Run 2"]);
});

use("a page that may keep nothing says so", {}, async (reader, page) => {
  await page.evaluateOnNewDocument(() => (IDBFactory.prototype.open = () => { throw new DOMException("", "SecurityError"); }));
  await reader.go();
  await reader.give(slowCard);
  assert.match(await reader.text("#kept"), /a reload empties it/);
  assert.match(await reader.text("#opening"), /RTX 3090/);
});

useAtBothWidths("a link gives a friend the same answer, without private details", {}, async (reader, page, open) => {
  await reader.give(`user1@ws-1:~/secret$ ./lds\nexport HF_TOKEN=hunter2\n${lds(1050.5)}`);
  await reader.type(".question [list]", "GTX 470\n");
  await reader.click("Copy link");
  await page.waitForSelector("dialog[open] pre");
  assert.match(await reader.text("dialog pre"), /^\$ \.\/lds\nexport HF_TOKEN=…/);
  const [link, answer] = [await reader.copied("Copy this link"), await reader.text("#opening")];
  assert.match(link, /^agg\.html#run=[\w-]+$/);

  const friend = await open();
  await friend.give(slowCard);
  await friend.go("data:text/html,<main><p>elsewhere");
  await friend.go(PAGE + link.slice("agg.html".length));
  assert.equal(await friend.text("#opening"), answer);
  assert.doesNotMatch(await field(friend.page), /user1|ws-1|secret|hunter2/);
  assert.deepEqual([(await runs(friend)).length, friend.page.url()], [2, PAGE]);

  await friend.give(link.slice(0, -10));
  await friend.page.waitForSelector("#problems p");
  assert.match(await friend.text("#problems"), /cut short or damaged/);
  await page.bringToFront();
});

use("a file makes no link, and a figure's link opens beside the page", {}, async (reader, page) => {
  await reader.choose(file("table.csv", "device,benchmark,metric,value,unit,url\nGTX 980,own,score,5,points,https://forum.example/t/1\n"));
  await reader.click("Copy link");
  await page.waitForSelector("dialog[open]");
  assert.match(await reader.text("dialog"), /only pasted text/);
  await reader.press("Escape");
  await page.waitForFunction(() => !history.state?.isPanel);
  await reader.click("5", "td.figure button");
  assert.equal(await page.$eval("dialog a", link => link.target), "_blank");
  await page.evaluate(() => history.back());
  await page.waitForSelector("dialog:not([open])");
  assert.equal(page.url(), PAGE);
});
