// Opens output/agg.html from the disk, and uses it as a reader would.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const inProject = path => join(fileURLToPath(new URL("../..", import.meta.url)), path);
export const PAGE = pathToFileURL(inProject("output/agg.html")).href;

const onPath = (...names) => execFileSync("sh", ["-c", names.map(name => `command -v ${name}`).join(" || ")], { encoding: "utf8" }).trim();

export function launch(browser = "chrome") {
  if (browser === "firefox") return puppeteer.launch({ browser, executablePath: onPath("firefox-esr", "firefox") });
  // Chromium's sandbox does not start as root.
  const args = ["--disable-gpu", "--disable-component-update", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  return puppeteer.launch({ executablePath: onPath("chromium", "google-chrome"), args });
}

export class Reader {
  /** Script errors, dialogs and requests to the network. */
  incidents = [];

  static async open(browser, { width = 1280, height = 900, isDark = false } = {}) {
    const reader = new Reader();
    const page = (reader.page = await browser.newPage());
    page.on("pageerror", error => reader.incidents.push(error.message));
    page.on("dialog", dialog => (reader.incidents.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
    page.on("request", request => /^(file|blob|data):/.test(request.url()) || reader.incidents.push(request.url()));
    await page.setViewport({ width, height });
    if (isDark) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    await page.goto(PAGE);
    // What the page copies or saves is kept, so that no test needs the system's clipboard or a folder.
    await page.evaluate(() => {
      const address = URL.createObjectURL;
      URL.createObjectURL = blob => address((window.lastBlob = blob));
      HTMLAnchorElement.prototype.click = function () { window.saved = { name: this.download, blob: window.lastBlob }; };
      navigator.clipboard.writeText = async text => void (window.copied = text);
    });
    return reader;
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
    return this.page.evaluate(async () => ({ name: saved.name, text: await saved.blob.text() }));
  }
}
