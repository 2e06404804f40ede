// What a reader does with the page.
import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { inProject } from "./browser.js";
import { file, lds, post, slowCard, use } from "./harness.js";

async function answersSlowCard(reader, page) {
  await reader.paste(slowCard);
  assert.match(await reader.text("#opening"), /RTX 3090's memory is fine, but .* host link/);
  assert.ok(await page.$eval("#opening", own => own.getBoundingClientRect().bottom < innerHeight));
  assert.deepEqual([await reader.texts("#texts mark.wrong"), await reader.texts("#texts mark.fine")], [["3.1"], ["781.4"]]);
  assert.match((await reader.texts("#texts .evidence"))[0], /RTX 3090\s+card/);
  await reader.click("3.1", ".line");
  assert.match(await reader.text(".explanation"), /low\..*\n+Device: GeForce RTX 3090 \(printed, line 2\)/);
  assert.match(await reader.text("#standing"), /the GeForce RTX 3090 is number \d+ of \d+/);
  const png = await reader.saved("chart as PNG");
  assert.ok(png.name.endsWith("among-corpus.png") && png.text.slice(1, 4) === "PNG" && png.text.length > 20_000);
}

use("a slow card gets its answer, its marks and its standing", {}, answersSlowCard);
use("so it does in Firefox", { browser: "firefox" }, answersSlowCard);

use("a phone in dark mode shows all without scrolling sideways", { width: 390, height: 700, isDark: true }, async (reader, page) => {
  const fits = () => page.evaluate(() => [document.documentElement, ...document.querySelectorAll(".scroll, .text")].every(own => own.scrollWidth <= own.clientWidth));
  assert.ok(await fits());
  await answersSlowCard(reader, page);
  assert.match((await reader.texts("#standing .bars .own"))[0], /RTX 3090.*\n3\.1/s);
  assert.ok(await fits());
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(13, 17, 23)");
  await reader.paste(post(1, "member1", `GTX 980:\n${lds(2000.5)}`) + post(2, "member2", `Mine:\n${lds(1500.5)}`));
  assert.match(await reader.text("#ranking table"), /GTX 980.*2000/s);
  assert.ok(await fits());
});

use("the empty page has examples that work, and a command for each system", {}, async reader => {
  assert.deepEqual(await reader.texts(".tiles b"), ["Windows", "Linux", "macOS"]);
  const expected = { "A slow card": /host link/, "A healthy H200": /H200 is fine/, "A forum thread": /member1/, "An unknown tool": /11842/ };
  for (const [label, shown] of Object.entries(expected)) {
    await reader.click(label);
    assert.match(await reader.text("main"), shown);
    await reader.click("Clear");
    assert.equal(await reader.text("#answer"), "");
  }
});

use("it asks for the card, then for the model, and answers again", {}, async (reader, page) => {
  await reader.paste(lds(1400.28));
  assert.match(await reader.text("#questions"), /Which card ran this\?/);
  assert.ok(await page.$("#cards [value='GeForce GTX 470']"));
  await reader.type(".question [list]", "Gefroce 4700\n");
  assert.match(await reader.text(".fault"), /The catalog has no/);
  await page.$eval(".question [list]", field => field.select());
  await reader.type(".question [list]", "gtx 1060\n");
  assert.match(await reader.text("#questions"), /Which model is it\?/);
  await reader.click("GeForce GTX 1060 6GB");
  assert.match(await reader.text("#opening"), /GTX 1060 6GB/);
  await reader.type(".question [inputmode]", "fast\n");
  assert.match(await reader.text(".fault"), /Give a clock between/);
});

use("it asks for the clock, and keeps the answer while the text grows", {}, async (reader, page) => {
  await reader.paste(`My GTX 470, overclocked:\n${lds(1400.28)}`);
  assert.match(await reader.text("#questions"), /At what clock did it run\?/);
  await reader.type(".question [inputmode]", "1,6 GHz\n");
  await page.$eval("#paste", field => field.setSelectionRange(field.value.length, field.value.length));
  await reader.type("#paste", "Thanks");
  await reader.click("per clock", "#normalize label");
  await reader.click("62.5", "td button");
  assert.match(await reader.text("dialog"), /1400.28 GB\/s ÷ 14 SM ÷ 1600 MHz = 62.5/);
});

use("slow typing is not disturbed, and a copy has what was typed last", {}, async (reader, page) => {
  await reader.paste(lds(1400.28));
  assert.match(await reader.copied("reply as Markdown"), /Which card was it\?/);
  await reader.type(".question [list]", "GeForce RTX 4070");
  await page.keyboard.type(" Ti SUPER");
  assert.match(await reader.copied("reply as BBCode"), /RTX 4070 Ti SUPER/i);
  await reader.type(".question [inputmode]", "9501\n");
  assert.match(await reader.text(".fault"), /far from this model's/);
});

use("two runs without a card get a question each, also with other settings", {}, async reader => {
  const run = (model, rate) => "| model | size | params | backend | ngl | test | t/s |\n|---|--:|--:|---|--:|--:|--:|\n" +
    [["pp512", 30 * rate], ["tg128", rate]].map(([test, own]) => `| ${model} | 3.56 GiB | 6.74 B | CUDA | 99 | ${test} | ${own} ± 0.31 |\n`).join("");
  await reader.paste(`${run("llama 7B Q4_0", 158)}\nAnd mine:\n${run("llama 7B Q4_K", 41)}`);
  assert.equal((await reader.texts(".question.asking")).length, 2);
});

use("a name that cannot be the card's is questioned", {}, async reader => {
  await reader.paste(lds(1400.28));
  await reader.type(".question [list]", "banana\n");
  assert.match(await reader.text(".question"), /Which card ran this\?[^]*The catalog has no “banana”/);
  await reader.paste("Device: NVIDIA GeForce RTX 4070\nCompute units : 46\nSingle-precision compute (GFLOPS)\nfloat : 14212.50\n");
  await reader.click("Correct a card", "summary");
  await reader.type(".question [list]", "RTX 3060\n");
  assert.match(await reader.text(".fault"), /shows 46 compute units, and the GeForce RTX 3060 has only 28/);
});

use("an answer gives way to a card that the text comes to name", {}, async (reader, page) => {
  await reader.paste(lds(1400.28));
  await reader.type(".question [list]", "RTX 4090\n");
  await page.$eval("#paste", field => field.setSelectionRange(0, 0));
  await reader.type("#paste", "GTX 470 @ 1600 MHz:\n");
  assert.match(await reader.text("#opening"), /GTX 470/);
});

use("the reader's own input replaces an example", {}, async (reader, page) => {
  await reader.click("A forum thread");
  await reader.click("per clock", "#normalize label");
  await (await page.$("#chooser")).uploadFile(file("mine.txt", slowCard));
  await page.waitForSelector("[aria-label='Remove mine.txt']");
  await reader.settled();
  assert.doesNotMatch(await reader.text("main"), /member1/);
  assert.match(await reader.text("#standing"), /is number/);
});

use("a line that could not be read is in sight beside the answer", {}, async reader => {
  await reader.paste(slowCard.replace("3.1", "3"));
  assert.match(await reader.text("#answer"), /Line 7: looks like a result/);
});

use("a pattern shows its matches while it is typed", {}, async reader => {
  await reader.paste(readFileSync(inProject("docs/examples/unknown-tool.txt"), "utf8"));
  await reader.type("#patterns", "Score: {val");
  assert.match(await reader.text("#lesson"), /\{/);
  await reader.type("#patterns", "ue} pints");
  assert.match(await reader.text("#lesson"), /finds nothing.*Score: 11842 points/s);
  for (const _ of "pints") await reader.page.keyboard.press("Backspace");
  await reader.type("#patterns", "points");
  assert.deepEqual(await reader.texts("#lesson mark"), ["11842", "10377", "12015"]);
  assert.match((await reader.texts("#ranking tbody tr"))[0], /member3.*RTX 4070/s);
  assert.match((await reader.saved("Save the definition")).text, /line = "Score: \{value\} points"/);
});

use("all of it can be reached by keyboard", {}, async (reader, page) => {
  const [tabTo, press] = [selector => reader.tabTo(selector), key => reader.press(key)];
  await tabTo("#examples button");
  await press("Enter");
  await tabTo("#copy-reply-markdown");
  await press("Enter");
  assert.match(await page.evaluate(() => window.copied), /^\*\*Your RTX 3090/);
  await tabTo("#normalize input");
  await press("ArrowLeft");
  assert.match(await reader.text("#ranking"), /% of peak/);
  await tabTo("td.figure button");
  await press("Enter");
  await press("Escape");
  assert.ok(await page.evaluate(() => document.activeElement.matches("td.figure button")));
  await tabTo(".line.wrong");
  await press("ArrowDown");
  await press("Enter");
  assert.match(await reader.text(".explanation"), /781.4/);
});

use("text and files can be dropped, and text pasted anywhere", {}, async reader => {
  const give = async (type, text, names) => {
    await reader.give(text, type, names);
    const shown = [await reader.text("#opening"), await reader.texts("#files button")];
    await reader.click("Clear");
    assert.match(shown[0], /RTX 3090/);
    return shown[1];
  };
  assert.deepEqual(await give("paste", slowCard, []), []);
  assert.deepEqual(await give("drop", slowCard, []), []);
  assert.deepEqual(await give("drop", slowCard, ["a.log", "b.log"]), ["a.log ✕", "b.log ✕"]);
  assert.deepEqual(await give("paste", "noise\n".repeat(50_000) + slowCard, []), ["long paste ✕"]);
});

use("a large or binary file gets a message, and the others are read", {}, async reader => {
  const large = file("large.log", "");
  truncateSync(large, 3 << 29);
  const utf16 = Buffer.from(`\ufeff${slowCard}`, "utf16le");
  await reader.choose(large, file("shot.bin", Buffer.from([137, 80, 78, 71, 0, 0, 0, 1])), file("powershell.txt", utf16));
  assert.match(await reader.text("#problems"), /large.log is not read: it has 1536 MiB.*shot.bin is not read: it is binary/s);
  assert.match(await reader.text("#opening"), /RTX 3090/);
});

use("a long job can be stopped, and the next paste is answered", {}, async (reader, page) => {
  const rows = Array.from({ length: 400_000 }, (_, index) => `GTX 980,own,test${index % 50},${index + 1},points\n`);
  await (await page.$("#chooser")).uploadFile(file("many.csv", `device,benchmark,metric,value,unit\n${rows.join("")}`));
  await page.waitForSelector("#stop", { visible: true });
  await page.click("#stop");
  assert.match(await reader.text("#problems"), /Stopped/);
  await answersSlowCard(reader, page);
});

use("pasted text stays text", {}, async (reader, page) => {
  const hostile = "<img src=https://example.invalid/x onerror=alert(1)></script><b id=made>";
  const cell = `"=1+1 ${hostile}"`;
  const rows = [2, 1].map(value => `${cell.replace("=1", `=${value}`)},${cell},${cell},${value},points,${cell},javascript:alert(1)\n`);
  await reader.choose(file("<i id=made>.csv", `device,benchmark,metric,value,unit,author,url\n${rows.join("")}`));
  await reader.click("Every result", "label");
  await reader.click("2", "td.figure button");
  await page.keyboard.press("Escape");
  assert.match(await reader.text("#ranking table"), /<img src=/);
  assert.equal(await page.$("#made, img:not([src^='data:']), a[href^=javascript]"), null);
  assert.doesNotMatch(await reader.copied("table as Markdown"), /<img/);
  assert.doesNotMatch((await reader.saved("chart as SVG")).text, /<img/);
  assert.doesNotMatch((await reader.saved("Save records as CSV")).text, /[,"]=/);
});

use("the browser itself keeps the page off the network", {}, async (reader, page) => {
  const policy = await page.$eval("meta[http-equiv=Content-Security-Policy]", meta => meta.content);
  assert.match(policy, /^default-src 'none';/);
  assert.deepEqual(new Set(policy.match(/ [^ ;']+(?=[ ;]|$)/g).filter(word => !/-(src|uri|action)$/.test(word))), new Set([" blob:", " data:"]));
});
