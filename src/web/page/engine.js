// The page's side of the worker.
const byId = id => document.getElementById(id);

/** What a request fails with if its engine is stopped meanwhile. */
class Stopped extends Error {}

class Engine {
  hasInputs = false;
  #worker = new Worker(URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" })));
  #waiting = new Set();

  constructor() {
    this.#worker.postMessage(byId("module").textContent);
    this.#worker.onerror = ({ message }) => this.#settleAll({ error: message ?? "the browser has refused to start it" });
  }

  #settleAll(response) {
    this.#waiting.forEach(settle => settle(response));
  }

  async ask(request) {
    const { port1, port2 } = new MessageChannel();
    const response = await new Promise(resolve => {
      const settle = response => (this.#waiting.delete(settle), port1.close(), resolve(response));
      this.#waiting.add(settle);
      port1.onmessage = ({ data }) => settle(data);
      this.#worker.postMessage(request, [port2]);
    });
    if (response?.isStopped) throw new Stopped();
    if (response?.error) throw new Error(response.error);
    return response;
  }

  stop() {
    this.#worker.terminate();
    this.#settleAll({ isStopped: true });
  }
}
