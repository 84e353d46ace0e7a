// The workbench in a browser, with phrase engines that are built through it. The texts are model-written.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { assertAccessible, download, example, launchBrowser, Server, upload, watch } from "./desk.js";

const server = new Server();
const browser = await launchBrowser();
/** @type {import("playwright-core").Page} */
let page;
/** @type {string[]} */
let faults;

before(() => server.start());
beforeEach(async () => {
  page = await browser.newPage({ viewport: { width: 1300, height: 1000 } });
  faults = watch(page, server);
  await page.goto(server.address);
});
afterEach(async () => {
  await page.close();
  assert.deepEqual(faults, []);
});
after(() => Promise.all([browser.close(), server.close()]));

const field = () => page.getByRole("textbox", { name: "Translation" });
/** @param {string} source */
const row = (source) => page.locator(".row", { has: page.locator(".source", { hasText: source }) });
/** @param {string} text */
const shown = (text) => page.getByText(text).first().waitFor();

/** @param {string} name @param {string} to @param {string | ReturnType<typeof upload>} memory */
async function build(name, to, memory) {
  await page.getByLabel("Translation memory").setInputFiles(memory);
  await page.getByLabel("Into").fill(to);
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.getByRole("button", { name: "Build" }).click();
}

/** @param {string} engine @param {string | ReturnType<typeof upload>} file */
async function review(engine, file) {
  await page.getByRole("radio", { name: engine }).check();
  await page.getByLabel("Drop a PO or XLIFF").setInputFiles(file);
  await page.locator(".gauge").first().waitFor();
  await page.locator(".waiting").first().waitFor({ state: "detached" });
}

/** @param {string} source @param {string} [text] */
async function edit(source, text) {
  await row(source).locator(".place").click();
  if (text !== undefined) await field().fill(text);
}

/** @param {string} source @param {string} [text] */
async function confirm(source, text) {
  await edit(source, text);
  await field().press("Enter");
  await row(source).getByText("Confirmed", { exact: true }).waitFor();
}

test("an engine is built from a memory and a glossary, and a faulty file is named", async () => {
  await build("vault", "de", upload("broken.po", "msgid oops"));
  await page.getByText(/^broken\.po:1: expected/).waitFor();
  await build("../vault", "de", example("old.po"));
  await shown("a name has up to 64 letters");
  await assertAccessible(page);
  await page.getByLabel("Glossary").setInputFiles(upload("terms.csv", "en,de\nvault,Tresor\n"));
  await build("vault", "de", example("old.po"));
  await shown("22 pairs · 1 term");
  await page.getByRole("textbox", { name: "English" }).fill("the vault is empty");
  await page.locator("output", { hasText: "der Tresor ist leer" }).waitFor();
  await assertAccessible(page);
});

test("a correction changes a later draft, outlives a reload and a restart, and is in the file", async () => {
  await review("vault", example("new.po"));
  const figures = (await page.locator(".row .figure").allTextContents()).map((text) => parseInt(text) || 100);
  assert.deepEqual(
    figures,
    figures.toSorted((a, b) => a - b),
  );
  assert.equal(figures.length, 9);

  await edit("could not read snapshot");
  await page
    .locator(".match", { has: page.locator("del", { hasText: "file" }) })
    .locator("ins", { hasText: "snapshot" })
    .first()
    .waitFor();
  await edit("does not exist");
  await page.locator(".term", { hasText: "vault → Tresor" }).waitFor();
  await assertAccessible(page);

  const later = row("Delete the snapshot").locator(".target");
  assert.match(await later.innerText(), /Sicherungspunkt/);
  await confirm("Checking the snapshot", "Der Schnappschuss wird geprüft ...");
  await later.getByText("Schnappschuss").first().waitFor();
  await row("Delete the snapshot").getByText("Updated").waitFor();
  await confirm("%d file was deleted", "%d Datei wurde entfernt");
  await edit("the passphrase is too long", "das Kennwort ist");

  await page.reload();
  await shown("2 of 9 confirmed");
  assert.equal(await field().inputValue(), "das Kennwort ist");
  await server.start();
  const { name, text } = await download(page);
  assert.equal(name, "new.po");
  assert(
    text.includes('\n\nmsgid "Checking the snapshot...\\n"\nmsgstr "Der Schnappschuss wird geprüft ...\\n"\n'),
    text,
  );
  assert(text.includes('#, fuzzy\nmsgid "the passphrase is too long"\nmsgstr "das Kennwort ist"\n'), text);
  assert.match(
    text,
    /#, fuzzy, c-format\nmsgid "%d file was deleted"\n.*\nmsgstr\[0\] "%d Datei wurde entfernt"\nmsgstr\[1\] "%d .+"/,
  );
});

test("typing is completed, and a broken placeholder is not confirmed", async () => {
  await review("vault", upload("a.po", '#, c-format\nmsgid "vault \\"%s\\" does not exist"\nmsgstr ""\n'));
  await field().fill("Tresor »%s« ist ni");
  await page.locator(".completion", { hasText: "cht vorhanden" }).waitFor();
  await field().press("Tab");
  assert.equal(await field().inputValue(), "Tresor »%s« ist nicht vorhanden");

  await field().fill("Es fehlt der Tresor ");
  await field().press("Enter");
  await shown("%s is missing, so this cannot be confirmed");
  await assertAccessible(page);
  await field().press("Control+,");
  await page.getByText("%s is missing").waitFor({ state: "detached" });
  await field().press("Enter");
  await shown("1 of 1 confirmed");
  assert.match((await download(page)).text, /\n#, c-format\nmsgid .*\nmsgstr "Es fehlt der Tresor %s"/);
});

test("XLIFF gets its own codes back, and each target its state", async () => {
  const units = ['Open the <g id="7">vault</g>', "Show the file"].map(
    (text, id) => `<trans-unit id="${id}"><source>${text}</source></trans-unit>`,
  );
  await review(
    "vault",
    upload(
      "a.xlf",
      `<xliff version="1.2"><file source-language="en" target-language="de"><body>${units.join("")}</body></file></xliff>`,
    ),
  );
  await confirm("Open the", "<g1>Tresor</g1> auf & zu");
  const { text } = await download(page);
  assert(text.includes('<target state="translated"><g id="7">Tresor</g> auf &amp; zu</target>'), text);
  assert.match(text, /Show the file<\/source><target state="needs-review-translation"[^>]*>[^<]*Datei/);
});

test("markup in users' text stays text, and Arabic runs from the right", async () => {
  const markup = "<b id=mark>bold</b> &amp; <img src=none>";
  const entry = (/** @type {string} */ source, target = "") =>
    `msgctxt "${markup}"\nmsgid "${source} ${markup}"\nmsgstr "${target}"\n\n`;
  await page.getByRole("button", { name: "New engine" }).click();
  await build("arabic", "ar", upload("<i id=mark>.po", entry("open the file", `افتح الملف ${markup}`)));
  await shown("Read 1 pair from <i id=mark>.po");
  await review("arabic", upload("<u id=mark>.po", entry("open the door") + entry("open the file")));
  await edit("open the door");
  await page.locator(".match", { hasText: markup }).waitFor();
  assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), "<u id=mark>.po");
  assert.equal(await row("open the file").locator(".target").innerText(), `افتح الملف ${markup}`);
  assert.equal(await page.locator("#mark, main img").count(), 0);
  assert.equal(await field().evaluate((element) => getComputedStyle(element).direction), "rtl");
});

test("a long text has only the rows in sight in the page, and its last line can be reached", async () => {
  const lines = Array.from({ length: 300 }, (_, at) => `the vault ${at + 1}`);
  await page.getByRole("radio", { name: "vault" }).check();
  await page.getByRole("textbox", { name: "English" }).fill(lines.join("\n"));
  await page.getByRole("button", { name: "Review line by line" }).click();
  await page.getByLabel("Order").selectOption("file");
  await page.locator("#scroller").evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await row("the vault 300").locator(".target", { hasText: "Tresor" }).waitFor();
  assert((await page.locator(".row").count()) < 50);
  await page.getByLabel("Search").fill("vault 217");
  await shown("the vault 217");
  assert.equal(await page.locator(".row").count(), 1);
});

test("a key is asked for, and one that may only read teaches nothing", async () => {
  await server.start("--key", "teach", "--read-key", "look");
  await page.reload();
  await page.getByLabel("Key", { exact: true }).fill("look");
  await page.keyboard.press("Enter");
  const before = await page.locator(".engine", { hasText: "vault" }).innerText();
  await review("vault", upload("a.txt", "Lock the vault\nShow the vault\n"));
  await confirm("Lock the vault", "Den Tresor verriegeln");
  await shown("may not teach");
  const request = { headers: { Authorization: "Bearer look" }, form: { name: "other", from: "en", to: "de" } };
  assert.equal((await page.request.post(`${server.address}/workbench/builds`, request)).status(), 403);
  await page.getByRole("link", { name: "Lichen" }).click();
  await page.getByRole("link", { name: "a.txt" }).waitFor();
  assert.equal(await page.locator(".engine", { hasText: "vault" }).innerText(), before);
});
