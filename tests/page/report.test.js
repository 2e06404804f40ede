// The page of `agg report --format html`.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { test } from "node:test";
import { agg, file, lds, use, useAtBothWidths } from "./harness.js";

const SCRIPT = "<script>alert(1)</script>";
const hostile = file("hostile.txt", `Device 0 : ${SCRIPT}\n${lds(1.5)}`);
const made = name => (...options) => {
  let path;
  return () => (path ??= file(name, agg([hostile], "report", "--with-corpus", "--format=html", ...options)));
};
const [small, whole] = [made("small.html")("-b", "LDSBandwidth,BabelStream"), made("whole.html")()];
const at = (report, fragment = "") => ({ url: () => pathToFileURL(report()).href + fragment });

const figures = reader => reader.texts(".ranking td.shown");
async function filter(reader, words) {
  await reader.page.$eval("#filter", (field, words) => ((field.value = words), field.dispatchEvent(new Event("input"))), words);
  return figures(reader);
}
const normalize = (page, name) => page.$eval(`[value=${name}]`, radio => radio.click());

useAtBothWidths("a report is sorted, filtered, reloaded and followed to a line", { ...at(small), isDark: true }, async (reader, page) => {
  assert.deepEqual(await reader.texts("table"), []);
  await reader.click("LDSBandwidth", "main a");
  assert.ok((await reader.isInSight(".ranking td.first")) && (await reader.isInSight(".ranking td.shown")));
  assert.ok((await reader.text(".ranking")).includes(SCRIPT));
  for (let presses = 0; presses < 2; presses++) await page.$eval(".ranking th.shown button", sorter => sorter.click());
  assert.equal((await figures(reader))[0].trim(), "1.50");

  const [one, other] = [(await filter(reader, "gtx470")).length, (await filter(reader, "GTX 460")).length];
  assert.ok(one > 0 && (await filter(reader, "gtx 470, gtx 460")).length === one + other && (await filter(reader, "nvidia")).length > one + other);
  await normalize(page, "per-clock");
  await filter(reader, "gtx 470 1600");
  await reader.go();
  assert.deepEqual((await figures(reader)).map(own => own.trim()), ["62.5"]);
  await reader.click("62.5", "td a");
  assert.match(await reader.text("dialog"), /1400.28 GB\/s ÷ 14 SM ÷ 1600 MHz = 62.5/);
  await reader.click("Close");
  await page.waitForFunction(() => !location.hash.includes("figure"));

  await reader.click("GeForce GTX 470", "td a");
  assert.deepEqual([await page.title(), /GTX 460/.test(await reader.text("main"))], ["GeForce GTX 470 · GPU benchmark report", false]);
  await page.goBack();
  await filter(reader, "");
  assert.doesNotMatch(await reader.text("main"), /--[a-z]/);
  const brightness = await page.$eval("img", async chart => {
    await chart.decode();
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.drawImage(chart, 0, 0);
    return canvas.getImageData(4, 4, 1, 1).data;
  });
  assert.ok(brightness[0] < 128 && brightness[3] === 255);
});

useAtBothWidths("another normalization keeps the place, and says what it lacks", at(whole, "#card=H200"), async (reader, page) => {
  await page.$eval("[data-place=memoryLevels]", own => own.scrollIntoView());
  await normalize(page, "per-clock");
  assert.ok(await reader.isInSight("[data-place=memoryLevels]"));

  await reader.go(at(whole, "#benchmark=clpeak").url());
  const table = await page.$eval("#table", own => [...own.options].find(option => option.value.startsWith("global_bandwidth")).value);
  await reader.pick("#table", table);
  await normalize(page, "per-clock");
  assert.match(await reader.text("[role=status]"), /has no “global_bandwidth/);
  const keys = await reader.go(at(whole, "#benchmark=llama-bench").url()).then(() => page.$$eval("#table option", all => all.map(own => own.value)));
  assert.ok(keys.some(key => key.startsWith("overview llama")) && new Set(keys).size === keys.length);
});

use("sorting keeps a table's place, and its head stays in sight", { ...at(whole, "#benchmark=clpeak"), width: 800 }, async (reader, page) => {
  const sideways = () => page.$eval(".scroll", box => box.scrollLeft);
  await page.evaluate(() => scrollTo(0, 1500));
  await page.focus(".ranking th:last-child button");
  await page.waitForFunction(() => document.querySelector(".scroll").scrollLeft > 0);
  await page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
  const before = await sideways();
  await reader.press("Enter");
  assert.equal(await sideways(), before);
  assert.ok((await page.evaluate(() => scrollY)) > 1000 && (await reader.isInSight(":focus")));
  await reader.press("Enter");
  assert.deepEqual(await page.$$eval("th[aria-sort]", all => all.map(own => [own.ariaSort, own.nextSibling])), [["descending", null]]);
});

useAtBothWidths("Back closes the source, whose figure and Close stay in sight", at(whole, "#benchmark=clpeak"), async (reader, page) => {
  await page.$$eval("td.shown a", all => all.find(own => own.textContent.includes("(")).focus());
  await reader.press("Enter");
  assert.ok(await page.$$eval("dialog pre", all => all.every(own => own.scrollWidth <= own.clientWidth)));
  await page.$eval("dialog", own => own.scrollTo(0, own.scrollHeight));
  assert.ok(await reader.isInSight("dialog header button"));
  await page.goBack();
  assert.deepEqual(await page.evaluate(() => [document.querySelector("dialog").open, location.hash, document.activeElement.matches("td.shown a")]), [false, "#benchmark=clpeak", true]);
});

use("a card's view has every metric that it has run", at(whole, "#card=H200"), async (reader, page) => {
  const metrics = new Set(JSON.parse(agg([hostile], "report", "--with-corpus", "--where=device=H200", "--json")).filter(own => own.device === "H200").map(own => `${own.benchmark} ${own.metric}`));
  const shown = await page.$$eval("main [data-figure]", all => all.map(own => own.dataset.figure));
  const titles = await page.evaluate(async shown => {
    const packed = Uint8Array.from(atob(document.getElementById("data").textContent), letter => letter.charCodeAt(0));
    const { figures } = await new Response(new Response(packed).body.pipeThrough(new DecompressionStream("gzip"))).json();
    return shown.map(index => figures[index].title.split(/:? /).slice(1, 3).join(" "));
  }, shown);
  assert.deepEqual([...metrics].filter(own => !titles.includes(own)), []);
});

use("a phone shows the whole of each chart and bar", { ...at(whole, "#benchmark=LDSBandwidth&n=per-clock"), width: 390 }, async (reader, page) => {
  const widths = await page.$$eval("figure :is(img, .bar)", all => all.filter(own => own.checkVisibility()).map(own => own.getBoundingClientRect().right));
  assert.ok(widths.length > 5 && widths.every(right => right <= 390));
  assert.match((await reader.texts("figure")).join(), /the higher figure of the .* is left out, as it is a broadcast/);
});

use("the filter finds words, metrics and makers, and an unknown card is named", at(whole, "#card=GTX+9999"), async (reader, page) => {
  assert.match(await reader.text("[role=status]"), /no “GTX 9999”/);
  for (const [words, found] of [["local memory", "LDSBandwidth"], ["transfer", "clpeak"]]) {
    await filter(reader, words);
    assert.ok((await reader.texts(".tiles li > a")).includes(found), words);
  }
  await reader.pick("#place", "listings");
  await filter(reader, "nvidia");
  assert.ok((await page.$$(".tiles li")).length > 0);
});

test("the report of the whole corpus is small enough to send", () => assert.ok(statSync(whole()).size < 4e6));
