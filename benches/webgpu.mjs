// Runs the page's own module, kernels and launcher on this machine's GPU through Dawn, which is Chrome's WebGPU.
// Usage: node benches/webgpu.mjs DAWN [RUNS]
// DAWN is the folder of npm's package `webgpu`. The limits go by the clock that nvidia-smi gives under load, where there is one.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";

/** @param {string} path */
const inProject = path => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");

const [folder, runs = "5"] = process.argv.slice(2);
const dawn = await import(pathToFileURL(resolve(folder, "index.js")).href);
Object.assign(globalThis, dawn.globals);
// On Vulkan, Dawn offers NVIDIA's FP16 only when it is asked to.
const gpu = dawn.create(["enable-dawn-features=vulkan_enable_f16_on_nvidia"]);

const [, packed] = inProject("output/agg.html").match(/id="module"[^>]*>([^<]*)/) ?? [];
const unused = new Proxy({}, { get: () => new Proxy({}, { get: () => () => {} }) });
const { instance } = await WebAssembly.instantiate(gunzipSync(Buffer.from(packed, "base64")), unused);
const call = new Function("let onmessage;" + inProject("src/web/page/worker.js") + "; return call;")();
const measureOn = new Function(inProject("src/web/page/webgpu.js") + "; return measureOn;")();

/** @param {object} request @param {string} [text] */
const ask = (request, text = "") => call(instance.exports, request, new TextEncoder().encode(text));

/** @param {number[]} values */
const median = values => values.sort((a, b) => a - b)[values.length >> 1];

async function coreClock() {
  const printed = await promisify(execFile)("nvidia-smi", ["--query-gpu=clocks.sm", "--format=csv,noheader,nounits"]).catch(() => null);
  return printed && parseInt(printed.stdout);
}

/** @type {Map<string, {shares: number[], printed: number[], unit: string}>} */
const tests = new Map();
const seconds = [];
for (let run = 0; run < Number(runs); run++) {
  /** @type {Promise<number | null> | undefined} */
  let clock;
  const onProgress = (/** @type {string} */ _, /** @type {number} */ progress) => void (progress > 0.1 && (clock ??= coreClock()));
  const start = performance.now();
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  const text = await measureOn(adapter, { ask, renderer: adapter.info.device.replaceAll("-", " "), onProgress, signal: new AbortController().signal });
  seconds.push((performance.now() - start) / 1000);

  const megahertz = await clock;
  ask({ ask: "open", files: [] });
  ask({ ask: "add", run: "", name: "run", is_pasted: true }, megahertz ? text.replace("\n\n", `\n  Clock: ${megahertz} MHz, measured under load\n\n`) : text);
  const { reply } = ask({ ask: "answer", runs: [{}], shown: "" });
  if (run === 0) console.log(`${text}\nAt ${megahertz ?? "the catalog's"} MHz: ${reply.opening}\n`);
  for (const { metric, params, value, limit, printed, unit } of JSON.parse(ask({ ask: "json" }))) {
    const own = tests.get(`${metric} ${params.type}`) ?? { shares: [], printed: [], unit };
    tests.set(`${metric} ${params.type}`, { shares: [...own.shares, value / limit], printed: [...own.printed, printed], unit });
  }
}
console.log("| test | median | of the limit | least and most |\n|---|--:|--:|--:|");
const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(1)}%`;
for (const [test, { shares, printed, unit }] of tests) {
  console.log(`| ${test} | ${median(printed)} ${unit} | ${percent(median(shares))} | ${percent(Math.min(...shares))} to ${percent(Math.max(...shares))} |`);
}
console.log(`| the whole run | ${median(seconds).toFixed(1)} s | | ${Math.min(...seconds).toFixed(1)} to ${Math.max(...seconds).toFixed(1)} s |`);
// Dawn keeps the process alive.
process.exit();
