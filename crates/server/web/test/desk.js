// A server with an empty folder, and a browser to use it with.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";

import axe from "axe-core";
import { chromium } from "playwright-core";

/** @import {Page} from "playwright-core" */

const ROOT = resolve(import.meta.dirname, "../../../..");
const LICHEN = process.env.LICHEN ?? join(ROOT, "target/debug/lichen");
const BROWSERS = ["chromium", "chromium-browser", "google-chrome"];

/** @param {string} name */
export const example = (name) => join(ROOT, "example", name);

/** @param {string} name @param {string} text */
export const upload = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

export function launchBrowser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = BROWSERS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const executablePath = process.env.CHROMIUM ?? found;
  assert(executablePath, "there is no Chromium on the PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath });
}

export class Server {
  address = "http://127.0.0.1:0";
  #dir = mkdtemp(join(tmpdir(), "workbench-"));
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;

  /** At the same address as before, if it has run already. @param {string[]} options */
  async start(...options) {
    await this.#stop();
    const command = ["serve", "--quiet", "--dir", await this.#dir, "--port", new URL(this.address).port, ...options];
    const child = (this.#child = spawn(LICHEN, command, { stdio: ["ignore", "pipe", "inherit"] }));
    for await (const line of createInterface(child.stdout)) return void (this.address = line);
    assert.fail("the server did not start");
  }

  async #stop() {
    if (this.#child?.kill()) await once(this.#child, "exit");
  }

  async close() {
    await this.#stop();
    await rm(await this.#dir, { recursive: true });
  }
}

/** The page's faults as they come: errors, what its policy blocks, and requests to other sites. @param {Page} page @param {Server} server */
export function watch(page, server) {
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => new URL(request.url()).origin === server.address || faults.push(request.url()));
  return faults;
}

/** In both themes. @param {Page} page */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    /** @type {axe.AxeResults} */
    const { violations, passes } = await page.evaluate("axe.run({preload: false})");
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
      [],
    );
    assert(passes.some(({ id }) => id === "color-contrast"));
  }
}

/** @param {Page} page */
export async function download(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+s")]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}
