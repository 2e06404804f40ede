"use strict";
// Runs agg beside the page, so that no input can freeze the tab. The first message is the module, gzipped and in base64.
let ready;

async function instantiate(packed) {
  const letters = atob(packed);
  const gzipped = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) gzipped[at] = letters.charCodeAt(at);
  const unpacking = new Response(gzipped).body.pipeThrough(new DecompressionStream("gzip"));
  const module = new Response(unpacking, { headers: { "Content-Type": "application/wasm" } });
  // plotters brings bindings to the page along, which agg never calls.
  const unused = new Proxy({}, { get: (_, name) => () => { throw new Error(`${name} is not there`); } });
  return (await WebAssembly.instantiateStreaming(module, new Proxy({}, { get: () => unused }))).instance.exports;
}

function call(agg, request, attached = new Uint8Array()) {
  const encoded = new TextEncoder().encode(JSON.stringify(request));
  // Addresses come back signed, and each call may replace the memory's buffer.
  const start = agg.agg_incoming(attached.length + encoded.length) >>> 0;
  new Uint8Array(agg.memory.buffer).set(attached, start);
  new Uint8Array(agg.memory.buffer).set(encoded, start + attached.length);
  const length = agg.agg_respond(attached.length);
  const response = agg.agg_response() >>> 0;
  return JSON.parse(new TextDecoder().decode(new Uint8Array(agg.memory.buffer, response, length)));
}

/** Returns the positions of the files that were small enough, and the names of those that the browser could not read. */
async function open(agg, files) {
  const wanted = call(agg, { ask: "open", files: files.map(({ name, size }) => ({ name, size })) });
  const unreadable = [];
  for (const { run, name, is_pasted, content } of wanted.map(index => files[index])) {
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : await content.arrayBuffer().catch(() => null);
    if (bytes) call(agg, { ask: "add", run, name, is_pasted }, new Uint8Array(bytes));
    else unreadable.push(name);
  }
  return { wanted, unreadable };
}

onmessage = async ({ data, ports: [port] }) => {
  if (!ready) return void (ready = instantiate(data));
  try {
    const agg = await ready;
    port.postMessage(data.ask === "open" ? await open(agg, data.files) : call(agg, data));
  } catch (error) {
    port.postMessage({ error: String(error) });
  }
};
