// The first screen fits what was given.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { inProject } from "./browser.js";
import { lds, llamaBench, slowCard, use, useAtBothWidths } from "./harness.js";

const hashcat = "* Device #1: NVIDIA GeForce RTX 3090, 23336/24575 MB, 82MCU\n\n* Hash-Mode 0 (MD5)\n\nSpeed.#1.........: 68000.5 MH/s (40.00ms) @ Accel:64 Loops:1024 Thr:512 Vec:8\n";
const clpeak = "Device: NVIDIA GeForce RTX 4090\nCompute units : 128\nClock frequency : 2520 MHz\nSingle-precision compute (GFLOPS)\nfloat : 80100.50\n";

useAtBothWidths("one run opens on its answer and its gauge", {}, async reader => {
  await reader.give(slowCard);
  assert.ok((await reader.isInSight("#opening")) && (await reader.isInSight(".gauge.wrong")));
  assert.match(await reader.text(".gauge.wrong"), /Host copy: 3.1\d* GB\/s\s+low below [\d.]+ GB\/s\s+usual [\d.]+ GB\/s\s+limit 31.5\d* GB\/s/);
  const [own, usual] = await reader.page.$$eval(".gauge.wrong .scale :is(.own, .usual)", all => all.map(mark => parseFloat(mark.style.left)).reverse());
  assert.ok(own > 9 && own < 11 && usual > 70);
});

useAtBothWidths("without a card, the question and its field come first", {}, async reader => {
  await reader.give(slowCard.replace(/.*RTX 3090.*\n/, ""));
  assert.match(await reader.text("#opening"), /Which card/);
  assert.ok(await reader.isInSight(".question [list]"));
  await reader.type(".question [list]", "RX 6800 XT\n");
  assert.match(await reader.text("#answer"), /speaks of CUDA, which only NVIDIA's cards run[^]*typed in, and is not from the text: Radeon RX 6800 XT/);
});

useAtBothWidths("the standing names a like card, the card's own runs, and what it ranks", {}, async reader => {
  await reader.give(clpeak);
  assert.match(await reader.text("#standing"), /In FP32 the GeForce RTX 4090 is number \d+ of \d+, and ahead of the .+\. Among the runs of this card it is number 1 of/);
  await reader.give("Device: NVIDIA GeForce RTX 3090 Ti\nSingle-precision compute (GFLOPS)\nfloat : 37100.50\n");
  assert.match(await reader.text("#standing"), /about as fast as the GeForce RTX 3090\./);
  await reader.click("per clock", "#normalize label");
  assert.match(await reader.text("#standing"), /ranks efficiency and not speed/);
});

useAtBothWidths("each benchmark of a paste has its own sentence and chart", {}, async reader => {
  await reader.give(`RTX 3090:\n${llamaBench(150)}\n${hashcat}`);
  await reader.pick("#benchmark", "hashcat");
  assert.match(await reader.text("#standing"), /In MD5/);
  assert.doesNotMatch(await reader.text("#comparison") + (await reader.page.$eval("#standing img", own => own.alt)), /llama 7B|t\/s/);
});

useAtBothWidths("a language model's speed leads to other cards'", {}, async (reader, page) => {
  await reader.give(`RTX 3090:\n${llamaBench(150)}`);
  const heights = await page.$$eval("#texts .line.cells", all => all.map(line => line.offsetHeight));
  assert.ok(heights.length === 4 && heights.every(height => height < 32), "a row of the table wraps");
  await reader.tabTo("#other-cards");
  await page.keyboard.type("RTX 5090, banana");
  await reader.press("Enter");
  const [own, other] = (await reader.texts("#forecasts tbody tr")).map(line => Number(line.match(/~(\d+)/)[1]));
  assert.ok(own > 120 && own < 190 && other > 1.3 * own, `${own} and ${other}`);
  assert.match(await reader.text("#forecasts"), /no card banana[^]*predicted, not measured/);
  await reader.go();
  assert.match(await reader.copied("prediction as Markdown"), /RTX 5090/);
});

useAtBothWidths("a link, an error, a blank and a picture each get their way on", {}, async (reader, page) => {
  const ways = [
    ["https://forum.example/t/7", /save the page with Ctrl\+S/],
    ["'nvidia-smi' is not recognized as an internal or external command,\noperable program or batch file.", /not installed/],
    ["NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", /Restart the machine/],
    ["clGetPlatformIDs (-1001)\nno platforms found", /No OpenCL driver/],
    [" \n ", /blank/],
  ];
  for (const [text, way] of ways) {
    await reader.give(text);
    await page.waitForSelector("#way h2");
    assert.match(await reader.text("#way"), way);
    assert.ok(await reader.isInSight("#way h2"));
    assert.equal(await reader.text("#teaching"), "");
    await page.$eval("#clear", clear => clear.click());
  }
  await reader.give("", "paste", ["shot.png"]);
  await page.waitForFunction(() => document.getElementById("way").innerText.includes("Snipping Tool"));
});

useAtBothWidths("an unknown tool opens on a proposal, which can be named, turned round and added to", {}, async (reader, page) => {
  const times = [41.5, 38.2, 52.9];
  await reader.give(readFileSync(inProject("docs/examples/unknown-tool.txt"), "utf8").replace(/points\n/g, () => `points\nLoad: ${times.shift()}\n`));
  assert.ok(await reader.isInSight("#taught-name"));
  assert.deepEqual([await reader.texts("#lesson mark"), await reader.text("#comparison")], [["11842", "10377", "12015"], ""]);

  await reader.tabTo("#taught-name");
  await page.keyboard.type("RayDemo");
  await reader.settled();
  assert.match(await reader.text("#ranking"), /^RayDemo/);
  await reader.click("41.5", ".offers button");
  await reader.pick("#test", "load");
  const leader = async () => (await reader.texts("#ranking td.first"))[0].match(/member\d/)[0];
  assert.equal(await leader(), "member3");
  await page.click("#lower-1");
  await reader.settled();
  assert.equal(await leader(), "member2");
  assert.match((await reader.saved("Save the definition")).text, /name = "RayDemo"[^]*better = "lower"/);
});

use("a rate is named for its unit, and not for the word before it", {}, async reader => {
  await reader.give(["46223 frames in 5.0 seconds = 9244.529 FPS", "46938 frames in 5.0 seconds = 9387.399 FPS", ""].join("\n"));
  assert.equal(await reader.page.$eval("#metric-0", own => own.placeholder), "fps");
});

use("a clock may have its thousands marked, and an example is marked as one", {}, async reader => {
  await reader.click("A slow card");
  assert.match(await reader.text("#runs"), /^Example: A slow card/);
  await reader.give(`My GTX 470, overclocked:\n${lds(1400.28)}`);
  await reader.type(".question [inputmode]", "1,600\n");
  assert.match(await reader.text("#ranking table"), /1600/);
  assert.doesNotMatch(await reader.text("#runs"), /Example/);
});

use("a name that holds its cores does not get them again", {}, async reader => {
  await reader.give(`Apple M4 Max (40 cores):\n${llamaBench(83).replaceAll("CUDA", "Metal")}`);
  const labels = await reader.page.$eval("#standing img", own => own.alt);
  assert.ok(labels.includes("M4 Max (40 cores)") && !/cores\) \(\d+ core/.test(labels), labels);
});

use("all that a finger presses is large enough on a phone", { width: 390 }, async (reader, page) => {
  await reader.click("A forum thread");
  const small = await page.$$eval("button, select, summary", all => all.filter(own => own.checkVisibility() && own.offsetHeight < 44).map(own => own.textContent));
  assert.deepEqual(small, []);
});
