// "Measure my GPU", on Chromium's software adapter.
import assert from "node:assert/strict";
import { agg, file, slowCard, use, useAtBothWidths } from "./harness.js";

const WEBGPU = { browser: "webgpu" };

async function measured(reader) {
  await reader.page.waitForSelector("#measure:enabled", { timeout: 120_000 });
  await reader.settled();
  return reader.page.$eval("#paste", field => field.value);
}

async function start(reader) {
  await reader.tabTo("#measure", 200);
  await reader.page.keyboard.press("Enter");
  await reader.page.waitForSelector("#measuring progress[value]", { timeout: 60_000 });
}

/** The software adapter, under another's name and with little memory. */
const disguise = (page, info) =>
  page.evaluate(info => {
    Object.defineProperty(GPUAdapter.prototype, "info", { get: () => info });
    Object.defineProperty(GPUSupportedLimits.prototype, "maxStorageBufferBindingSize", { get: () => 1 << 24 });
  }, info);

const ofRtx3090 = rate =>
  `agg run 0.1.0, 2026-01-02 10:00 UTC, id 0123456789abcdef\nDevice 1: GeForce RTX 3090\n  Type: GPU\n  Platform: WebGPU in a browser\n  Adapter: nvidia ampere\n\nclpeak flops type=float4 backend=WebGPU : ${rate} GFLOP/s (spread 0.10%)\n`;

use("a run in software gives checked figures, which the program reads too, and no verdict on the GPU", WEBGPU, async reader => {
  await start(reader);
  const text = await measured(reader);
  const results = JSON.parse(agg([file("browser.txt", text)], "check", "--json"));
  assert.deepEqual(results.map(own => own.metric).filter((own, at, all) => all.indexOf(own) === at).sort(), ["flops", "global_bandwidth", "local_bandwidth"]);
  assert.ok(results.every(own => own.value > 0 && own.verdict === "unknown" && own.params.backend === "WebGPU"), text);
  assert.match(await reader.text("#way"), /in software, on the CPU, so it says nothing about your GPU/);
});

use("on an integrated GPU it says so, asks for the model, and refuses the laptop's other card", WEBGPU, async (reader, page) => {
  await disguise(page, { vendor: "intel", architecture: "gen-12lp", description: "" });
  await start(reader);
  await measured(reader);
  assert.match(await reader.text("#answer"), /Which card ran this\?[^]*“intel gen-12lp”[^]*on the integrated GPU.*High performance/);
  await reader.type(".question [list]", "RTX 4060 Laptop\n");
  assert.match(await reader.text(".fault"), /“intel gen-12lp”, which is no/);
  assert.match(await reader.text("#opening"), /Which card/);
});

use("a wrong result gives no figure", WEBGPU, async (reader, page) => {
  await page.evaluate(() => {
    const compile = GPUDevice.prototype.createShaderModule;
    GPUDevice.prototype.createShaderModule = function ({ code }) {
      return compile.call(this, { code: code.replace("low = fma(low, factor, term);", "").replace("sum += local_data[window + 0u];", "").replace("sum += data[first + 0u * GROUP];", "") });
    };
  });
  await start(reader);
  const text = await measured(reader);
  assert.ok(text.match(/failed its check, item \d has/g).length >= 3 && !text.includes("spread"), text);
});

const endings = {
  "Stop": [reader => reader.page.keyboard.press("Enter"), /Stopped, so there is no figure/],
  "a hidden tab": [reader => reader.page.evaluate(() => (Object.defineProperty(document, "hidden", { value: true }), document.dispatchEvent(new Event("visibilitychange")))), /tab was hidden/],
  "a lost device": [reader => reader.page.evaluate(() => window.device.destroy()), /lost the GPU/],
};
for (const [cause, [end, message]] of Object.entries(endings)) {
  use(`${cause} gives a message and no figure`, { ...WEBGPU, width: 390 }, async (reader, page) => {
    await page.evaluate(() => {
      const request = GPUAdapter.prototype.requestDevice;
      GPUAdapter.prototype.requestDevice = async function (options) { return (window.device = await request.call(this, options)); };
    });
    await start(reader);
    await end(reader);
    assert.equal(await measured(reader), "");
    assert.match(await reader.text("#measuring"), message);
  });
}

useAtBothWidths("without WebGPU it says what to run, and the earlier run stays", {}, async (reader, page) => {
  await reader.give(slowCard);
  await page.evaluate(() => Object.defineProperty(navigator, "gpu", { value: undefined }));
  await reader.click("Measure my GPU");
  await page.waitForSelector("#way h2");
  assert.match(await reader.text("#way"), /no WebGPU[^]*clpeak/);
  assert.match(await reader.text("#opening"), /RTX 3090/);
});

use("a browser's run has a wide range, and a row of its own beside OpenCL's", {}, async reader => {
  const opencl = "Device: NVIDIA GeForce RTX 3090\nSingle-precision compute (GFLOPS)\nfloat4 : 23000.50\n";
  await reader.paste(opencl);
  assert.equal(await reader.page.$eval("#answer", own => own.className), "wrong");
  await reader.paste(ofRtx3090("23000.5"));
  assert.match(await reader.text("#answer"), /No fault of your RTX 3090 shows, but[^]*A browser has run it, so this range is wide/);
  await reader.paste(ofRtx3090("33000.5"));
  assert.match(await reader.text("#opening"), /RTX 3090 is fine/);
  assert.match(await reader.text("#standing"), /is number \d+ of \d\d/);
  await reader.paste(ofRtx3090("5000.5"));
  assert.equal(await reader.page.$eval("#answer", own => own.className), "wrong");
  const rows = JSON.parse(agg([file("both.txt", `${opencl}\n${ofRtx3090("30000.5")}`)], "report", "--by=architecture", "--json"));
  assert.deepEqual(rows.map(own => own.runs), [1, 1]);
});
