// Runs on the GPU the launches that agg asks for. It knows no kernel, and judges no result.

/**
 * @typedef {object} Launch
 * @property {string} source
 * @property {number} groups
 * @property {number} launches
 * @property {number[]} settings
 * @property {number} result_bytes
 * @property {number} data_bytes
 * @property {[number, number][]} fetched
 * @typedef {{host_ms: number, device_ms?: number, words: number[], refusal?: string}} LaunchOutcome
 * @typedef {{launch: Launch, doing: string, progress: number} | {text: string}} MeasuringStep
 */

/** Two timestamps of eight bytes. */
const TIMES_BYTES = 16;

class Launcher {
  /** @type {Map<string, GPUComputePipeline>} */
  #pipelines = new Map();
  /** @type {Map<string, GPUBuffer>} */
  #buffers = new Map();
  #device;
  #layout;
  #times;

  /** @param {GPUDevice} device */
  constructor(device) {
    /** @type {GPUBufferBindingType[]} */
    const types = ["uniform", "storage", "storage"];
    this.#device = device;
    this.#layout = device.createBindGroupLayout({ entries: types.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } })) });
    this.#times = device.features.has("timestamp-query") ? device.createQuerySet({ type: "timestamp", count: 2 }) : undefined;
  }

  /** @param {string} label @param {number} size @param {number} usage */
  #buffer(label, size, usage) {
    const known = this.#buffers.get(label);
    const buffer = known?.size === size ? known : this.#device.createBuffer({ label, size, usage });
    this.#buffers.set(label, buffer);
    return buffer;
  }

  /** @param {string} code */
  async #pipeline(code) {
    const pipeline = this.#pipelines.get(code) ?? (await this.#device.createComputePipelineAsync({
      layout: this.#device.createPipelineLayout({ bindGroupLayouts: [this.#layout] }),
      compute: { module: this.#device.createShaderModule({ code }), entryPoint: "main" },
    }));
    this.#pipelines.set(code, pipeline);
    return pipeline;
  }

  /** @param {Launch} launch @returns {Promise<LaunchOutcome>} */
  async #timed({ source, groups, launches, settings, result_bytes, data_bytes, fetched }) {
    const [device, querySet, { COPY_DST, COPY_SRC, MAP_READ, QUERY_RESOLVE, STORAGE, UNIFORM }] = [this.#device, this.#times, GPUBufferUsage];
    const bound = [this.#buffer("settings", 4 * settings.length, UNIFORM | COPY_DST), this.#buffer("results", result_bytes, STORAGE | COPY_SRC), this.#buffer("data", data_bytes, STORAGE)];
    const back = this.#buffer("read back", fetched.reduce((sum, [, length]) => sum + length, TIMES_BYTES), MAP_READ | COPY_DST);
    const pipeline = await this.#pipeline(source);
    device.queue.writeBuffer(bound[0], 0, new Uint32Array(settings));

    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass(querySet ? { timestampWrites: { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 } } : {});
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: this.#layout, entries: bound.map((buffer, binding) => ({ binding, resource: { buffer } })) }));
    for (let launch = 0; launch < launches; launch++) pass.dispatchWorkgroups(groups);
    pass.end();
    if (querySet) {
      const times = this.#buffer("times", TIMES_BYTES, QUERY_RESOLVE | COPY_SRC);
      encoder.resolveQuerySet(querySet, 0, 2, times, 0);
      encoder.copyBufferToBuffer(times, 0, back, 0, TIMES_BYTES);
    }
    fetched.reduce((at, [offset, length]) => (encoder.copyBufferToBuffer(bound[1], offset, back, at, length), at + length), TIMES_BYTES);

    const commands = encoder.finish();
    const start = performance.now();
    device.queue.submit([commands]);
    await back.mapAsync(GPUMapMode.READ);
    const [host_ms, bytes] = [performance.now() - start, back.getMappedRange().slice(0)];
    back.unmap();
    const [begun, ended] = new BigInt64Array(bytes, 0, 2);
    return { host_ms, device_ms: querySet && Number(ended - begun) / 1e6, words: [...new Uint32Array(bytes, TIMES_BYTES)] };
  }

  /** It fails only if the device is lost. @param {Launch} launch @returns {Promise<LaunchOutcome>} */
  async run(launch) {
    /** @type {GPUErrorFilter[]} */
    const filters = ["validation", "internal", "out-of-memory"];
    filters.forEach(filter => this.#device.pushErrorScope(filter));
    const [outcome] = await Promise.allSettled([this.#timed(launch)]);
    const refusal = (await Promise.all(filters.map(() => this.#device.popErrorScope()))).find(Boolean)?.message;
    if (refusal == null && outcome.status === "fulfilled") return outcome.value;
    if (refusal == null && outcome.status === "rejected" && outcome.reason?.name !== "GPUPipelineError") throw outcome.reason;
    return { host_ms: 0, words: [], refusal: refusal ?? "the browser could not compile it" };
  }
}

/**
 * Gives the text of a run. It fails with the signal's reason, or if the device is lost.
 * @param {GPUAdapter} adapter
 * @param {object} use
 * @param {(request: object) => Promise<MeasuringStep>} use.ask
 * @param {string} use.renderer WebGL's name of its GPU.
 * @param {(doing: string, progress: number) => void} use.onProgress
 * @param {AbortSignal} use.signal
 */
async function measureOn(adapter, { ask, renderer, onProgress, signal }) {
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const requiredFeatures = /** @type {GPUFeatureName[]} */ (["shader-f16", "timestamp-query"].filter(name => adapter.features.has(name)));
  const device = await adapter.requestDevice({ requiredFeatures, requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
  /** @type {Promise<never>} */
  const ended = new Promise((_, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    device.lost.then(({ message }) => reject(new Error(message)));
  });
  ended.catch(() => {});
  try {
    const [launcher, { vendor, architecture, description, isFallbackAdapter }] = [new Launcher(device), adapter.info ?? {}];
    let step = await ask({
      ask: "measure",
      adapter: { vendor, architecture, description, is_fallback: isFallbackAdapter, renderer },
      has_f16: device.features.has("shader-f16"),
      most_bytes: Math.min(maxBufferSize, maxStorageBufferBindingSize),
      time: new Date().toISOString(),
      seed: crypto.getRandomValues(new Uint32Array(2)).join(),
    });
    while ("launch" in step) {
      signal.throwIfAborted();
      onProgress(step.doing, step.progress);
      step = await Promise.race([ended, launcher.run(step.launch).then(outcome => ask({ ask: "launched", ...outcome }))]);
    }
    return step.text;
  } finally {
    device.destroy();
  }
}
