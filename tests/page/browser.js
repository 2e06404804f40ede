// Opens output/agg.html or a report from the disk, and uses it as a reader would.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const inProject = path => join(fileURLToPath(new URL("../..", import.meta.url)), path);
export const PAGE = pathToFileURL(inProject("output/agg.html")).href;

const onPath = (...names) => execFileSync("sh", ["-c", names.map(name => `command -v ${name}`).join(" || ")], { encoding: "utf8" }).trim();

/** "webgpu" is Chromium with its software adapter. */
export function launch(browser = "chrome") {
  if (browser === "firefox") return puppeteer.launch({ browser, executablePath: onPath("firefox-esr", "firefox") });
  // Chromium's sandbox does not start as root.
  const gpu = browser === "webgpu" ? ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--use-angle=swiftshader"] : ["--disable-gpu"];
  const args = [...gpu, "--disable-component-update", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  return puppeteer.launch({ executablePath: onPath("chromium", "google-chrome"), args });
}

export class Reader {
  /** Script errors, dialogs and requests to the network. */
  incidents = [];

  static async open(browser, { width = 1280, height = 900, isDark = false, url = PAGE, context } = {}) {
    const reader = new Reader();
    // Each reader has a storage of their own, unless they are another tab of the same one.
    reader.context = context ?? (await browser.createBrowserContext());
    const page = (reader.page = await reader.context.newPage());
    page.on("pageerror", error => reader.incidents.push(error.message));
    page.on("dialog", dialog => (reader.incidents.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on("request", request => /^(file|blob|data):/.test(request.url()) || reader.incidents.push(request.url()));
    await page.setViewport({ width, height });
    if (isDark) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    // What the page copies or saves is kept, so that no test needs the system's clipboard or a folder.
    await page.evaluateOnNewDocument(() => {
      const address = URL.createObjectURL;
      URL.createObjectURL = blob => address((window.lastBlob = blob));
      HTMLAnchorElement.prototype.click = function () { window.saved = { name: this.download, blob: window.lastBlob }; };
      if (navigator.clipboard) navigator.clipboard.writeText = async text => void (window.copied = text);
    });
    await reader.go(url);
    return reader;
  }

  /** Without an address it reloads. */
  async go(url) {
    await (url ? this.page.goto(url) : this.page.reload());
    await this.page.waitForSelector("main *");
    await this.settled();
  }

  /** As Ctrl+V does, where the focus is. */
  async give(text, type = "paste", names = []) {
    await this.page.evaluate((text, type, names) => {
      const transfer = new DataTransfer();
      names.forEach(name => transfer.items.add(new File([text], name, { type: name.endsWith(".png") ? "image/png" : "" })));
      if (!names.length) transfer.setData("text/plain", text);
      const options = { bubbles: true, cancelable: true, dataTransfer: transfer, clipboardData: transfer };
      document.activeElement.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
    }, text, type, names);
    await this.settled();
  }

  async press(key) {
    await this.page.keyboard.press(key);
    await this.settled();
  }

  async tabTo(selector, most = 60) {
    for (let presses = 0; !(await this.page.evaluate(selector => document.activeElement.matches(selector), selector)); presses++) {
      if (presses === most) throw new Error(`The Tab key does not reach ${selector}.`);
      await this.page.keyboard.press("Tab");
    }
  }

  async pick(selector, value) {
    await this.page.select(selector, value);
    await this.settled();
  }

  /** Whether all of the first such element that is shown is on the screen, with nothing over it. */
  isInSight(selector) {
    return this.page.$$eval(selector, all => {
      const found = all.find(own => own.checkVisibility());
      const { left, right, top, bottom } = found.getBoundingClientRect();
      const over = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      return left >= 0 && right <= innerWidth && top >= 0 && bottom <= innerHeight && (found.contains(over) || over.contains(found));
    });
  }

  fits() {
    return this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
  }

  settled() {
    return this.page.waitForFunction(() => !document.querySelector("[aria-busy=true]"), { polling: 10, timeout: 120_000 });
  }

  /** Replaces all that was given before. */
  async paste(text) {
    await this.page.evaluate(text => {
      document.getElementById("clear").click();
      const field = document.getElementById("paste");
      field.value = text;
      field.dispatchEvent(new Event("input"));
    }, text);
    await this.settled();
  }

  async choose(...paths) {
    await this.page.$eval("#clear", clear => clear.click());
    await (await this.page.$("#chooser")).uploadFile(...paths);
    await this.page.waitForSelector("#files button");
    await this.settled();
  }

  async click(label, tag = "button") {
    const shown = await this.page.evaluateHandle(
      (label, tag) => [...document.querySelectorAll(tag)].find(own => own.textContent.includes(label) && own.checkVisibility()), label, tag);
    await shown.evaluate(own => own.scrollIntoView({ block: "center" }));
    await shown.click();
    await this.settled();
  }

  async type(selector, text) {
    await this.page.type(selector, text);
    await this.settled();
  }

  text = selector => this.page.$eval(selector, found => (found.checkVisibility() ? found.innerText : ""));
  texts = selector => this.page.$$eval(selector, all => all.filter(own => own.checkVisibility()).map(own => own.innerText));

  async copied(label) {
    await this.page.evaluate(() => (window.copied = null));
    await this.click(label);
    return (await this.page.waitForFunction(() => window.copied, { polling: 10 })).jsonValue();
  }

  async saved(label) {
    await this.page.evaluate(() => (window.saved = null));
    await this.click(label);
    await this.page.waitForFunction(() => window.saved, { polling: 10 });
    return this.page.evaluate(async () => ({ name: saved.name, text: new TextDecoder("utf-8", { ignoreBOM: true }).decode(await saved.blob.arrayBuffer()) }));
  }
}
