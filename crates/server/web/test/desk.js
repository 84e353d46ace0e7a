// A server in a folder of its own, and a browser to use it with.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

import axe from "axe-core";
import { chromium, firefox } from "playwright-core";

/** @import {Page} from "playwright-core" */

const ROOT = resolve(import.meta.dirname, "../../../..");
const LICHEN = process.env.LICHEN ?? join(ROOT, "target/debug/lichen");
/** How long a test waits for anything, in milliseconds. */
const PATIENCE = Number(process.env.PATIENCE ?? 60_000);
export const IS_FIREFOX = process.env.BROWSER === "firefox";
const PROGRAMS = IS_FIREFOX ? ["firefox", "firefox-esr"] : ["chromium", "chromium-browser", "google-chrome"];

/** @param {string} name */
export const example = (name) => join(ROOT, "example", name);

/** @param {string} name @param {string} text */
export const upload = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** The one that `BROWSER` names. Firefox is the system's own, which is driven through WebDriver BiDi. */
export function launchBrowser() {
  const [folders, variable] = [(process.env.PATH ?? "").split(delimiter), IS_FIREFOX ? "FIREFOX" : "CHROMIUM"];
  const found = PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const executablePath = process.env[variable] ?? found;
  assert(executablePath, `there is no ${PROGRAMS[0]} on the PATH; install it, or set ${variable}`);
  return IS_FIREFOX ? firefox.launch({ executablePath, channel: "moz-firefox" }) : chromium.launch({ executablePath });
}

/** A page with no data of any site. @param {import("playwright-core").Browser} browser */
export function newPage(browser) {
  return browser.newPage({ viewport: { width: 1280, height: 1400 } });
}

/** A `lichen serve` or `lichen review` in a folder of its own, with no model hub and none of the user's caches. */
export class Server {
  address = "http://127.0.0.1:0";
  #home = mkdtempSync(join(tmpdir(), "workbench-"));
  folder = join(this.#home, "keepsafe");
  #command;
  #spawning = {
    cwd: this.folder,
    env: {
      ...process.env,
      HF_HUB_OFFLINE: "1",
      HF_HUB_CACHE: join(this.#home, "hub"),
      XDG_CACHE_HOME: this.#home,
      XDG_STATE_HOME: this.#home,
    },
  };
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;

  /** @param {string[]} command */
  constructor(...command) {
    this.#command = command;
    mkdirSync(this.folder);
  }

  /** At the same address as before, if it has run already. @param {string[]} options */
  async start(...options) {
    await this.kill();
    const command = [...this.#command, "--quiet", "--port", new URL(this.address).port, ...options];
    const child = (this.#child = spawn(LICHEN, command, { ...this.#spawning, stdio: ["ignore", "pipe", "inherit"] }));
    for await (const line of createInterface(child.stdout)) return void (this.address = line);
    assert.fail("the server did not start");
  }

  async startElsewhere() {
    this.address = "http://127.0.0.1:0";
    await this.start();
  }

  /** It gets no time to write anything more. */
  async kill() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  /** Runs another command in the folder, and returns what it prints. @param {string[]} command */
  run = (...command) => spawnSync(LICHEN, ["--quiet", ...command], { ...this.#spawning, encoding: "utf8" }).stdout;

  /** @param {string} name */
  read = (name) => readFileSync(join(this.folder, name), "utf8");

  /** @param {string} name @param {string} text */
  write(name, text) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
  }

  async close() {
    await this.kill();
    await rm(this.#home, { recursive: true });
  }
}

/** One tab of the workbench, and what a translator does in it. */
export class Tab {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE);
    this.field = page.getByRole("textbox", { name: "Translation", exact: true });
    this.panel = page.getByRole("complementary");
  }

  /** @param {string | RegExp} source */
  row = (source) => this.page.locator(".row", { has: this.page.locator(".source", { hasText: source }) });

  /** @param {string | RegExp} text */
  shows = (text) => this.page.getByText(text).filter({ visible: true }).first().waitFor();

  /** @param {string} name */
  press = (name) => this.page.getByRole("button", { name, exact: true }).click();

  /** @param {string | RegExp} source @param {string} [text] */
  async edit(source, text) {
    await this.row(source).locator(".state").click();
    await this.row(source).locator("#editor").waitFor();
    if (text !== undefined) await this.field.fill(text);
  }

  /** @param {string | RegExp} source @param {string} [text] */
  async confirm(source, text) {
    await this.edit(source, text);
    await this.field.press("Enter");
    await this.row(source).getByText("Confirmed", { exact: true }).waitFor();
  }

  /** Waits until the server has all that has been typed. */
  async saved() {
    await eventually(
      async () => (await this.page.evaluate(() => Object.keys(localStorage).join())).includes("unsent") === false,
    );
  }
}

/** Waits until something holds. @param {() => boolean | Promise<boolean>} holds */
export async function eventually(holds) {
  for (const deadline = Date.now() + PATIENCE; !(await holds()); await setTimeout(50)) {
    assert(Date.now() < deadline, `never true: ${holds}`);
  }
}

/** The page's faults as they come: errors, what its policy blocks, and requests to other sites. @param {Page} page */
export function watch(page) {
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || faults.push(request.url()));
  return faults;
}

/** In both themes. @param {Page} page */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const theme of ["dark", "light"]) {
    await page.evaluate((theme) => (document.documentElement.dataset.theme = theme), theme);
    /** @type {axe.AxeResults} */
    const { violations, passes } = await page.evaluate("axe.run({preload: false})");
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
      [],
    );
    assert(passes.some(({ id }) => id === "color-contrast"));
  }
}

/** @param {Page} page @param {() => Promise<void>} ask */
export async function download(page, ask = () => page.keyboard.press("Control+s")) {
  if (IS_FIREFOX) return downloadedBlob(page, ask);
  const [file] = await Promise.all([page.waitForEvent("download"), ask()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

/** Firefox's driver reports no download of a blob, so it is taken from its link. @param {Page} page @param {() => Promise<void>} ask */
async function downloadedBlob(page, ask) {
  const caught = await page.evaluateHandle(() => {
    const found = { name: "", blob: new Blob() };
    URL.createObjectURL = (blob) => String((found.blob = /** @type {Blob} */ (blob)));
    HTMLAnchorElement.prototype.click = function () {
      found.name = this.download;
    };
    return found;
  });
  await ask();
  await eventually(() => caught.evaluate(({ name }) => name !== ""));
  return caught.evaluate(async ({ name, blob }) => ({ name, text: await blob.text() }));
}

/** In milliseconds. @param {() => Promise<unknown>} work */
export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
