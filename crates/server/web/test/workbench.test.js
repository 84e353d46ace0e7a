// The workbench in a browser, with phrase engines that are built through it. The texts are model-written.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";

import { assertAccessible, download, example, launchBrowser, newPage, Server, Tab, upload, watch } from "./desk.js";

const server = new Server("serve", "--dir", "engines");
const browser = await launchBrowser();
/** @type {import("playwright-core").Page} */
let page;
/** @type {Tab} */
let tab;
/** @type {string[]} */
let faults;

before(() => server.start());
beforeEach(async () => {
  page = await newPage(browser);
  [tab, faults] = [new Tab(page), watch(page)];
  await page.goto(server.address);
});
afterEach(async () => {
  await page.close();
  assert.deepEqual(faults, []);
});
after(() => Promise.all([browser.close(), server.close()]));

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

test("an engine is built from a memory and a glossary, and a faulty file is named", async () => {
  await build("vault", "de", upload("broken.po", "msgid oops"));
  await page.getByText(/^broken\.po:1: expected/).waitFor();
  await build("../vault", "de", example("old.po"));
  await tab.shows("a name has up to 64 letters");
  await assertAccessible(page);
  await page.locator("#glossary").setInputFiles(upload("terms.csv", "en,de\nvault,Tresor\n"));
  await build("vault", "de", example("old.po"));
  await tab.shows("22 pairs · 1 term");
  await tab.shows("the engine is phrase-based");
  await page.getByRole("textbox", { name: "English" }).fill("the vault is empty");
  await page.locator("output", { hasText: "der Tresor ist leer" }).waitFor();
  await assertAccessible(page);
});

test("a correction changes a later draft, outlives a reload and a restart, and is in the file", async () => {
  await review("vault", example("new.po"));
  const figures = (await page.locator(".row:not(:has-text('Review first')) .figure").allTextContents()).map(
    (text) => parseInt(text) || 100,
  );
  assert.deepEqual(
    figures,
    figures.toSorted((a, b) => a - b),
  );
  assert.equal(await page.locator(".row .figure").count(), 9);

  await tab.edit("could not read snapshot");
  await page
    .locator(".match", { has: page.locator("del", { hasText: "file" }) })
    .locator("ins", { hasText: "snapshot" })
    .first()
    .waitFor();
  await tab.edit("does not exist");
  await page.locator(".term", { hasText: "vault → Tresor" }).waitFor();
  await assertAccessible(page);

  const later = tab.row("Delete the snapshot").locator(".target");
  assert.match(await later.innerText(), /Sicherungspunkt/);
  await tab.confirm("Checking the snapshot", "Der Schnappschuss wird geprüft ...");
  await later.getByText("Schnappschuss").first().waitFor();
  await tab.row("Delete the snapshot").getByText("Updated").waitFor();
  await tab.confirm("%d file was deleted", "%d Datei wurde entfernt");
  await tab.edit("the passphrase is too long", "das Kennwort ist");

  await tab.saved();
  await page.reload();
  await tab.shows("2 of 9 confirmed");
  assert.equal(await tab.field.inputValue(), "das Kennwort ist");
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
  await tab.field.fill("Tresor »%s« ist ni");
  await page.locator(".completion", { hasText: "cht vorhanden" }).waitFor();
  await tab.field.press("Tab");
  assert.equal(await tab.field.inputValue(), "Tresor »%s« ist nicht vorhanden");

  await tab.field.fill("Es fehlt der Tresor ");
  await tab.field.press("Enter");
  await tab.shows("%s is missing, so this cannot be confirmed");
  await assertAccessible(page);
  await tab.field.press("Control+,");
  await page.getByText("%s is missing").waitFor({ state: "detached" });
  await tab.field.press("Enter");
  await tab.shows("1 of 1 confirmed");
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
  await tab.confirm("Open the", "<g1>Tresor</g1> auf & zu");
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
  await tab.shows("Read 1 pair from <i id=mark>.po");
  await review("arabic", upload("<u id=mark>.po", entry("open the door") + entry("open the file")));
  await tab.edit("open the door");
  await page.locator(".match", { hasText: markup }).waitFor();
  assert.equal(await page.getByRole("heading", { level: 1 }).innerText(), "<u id=mark>.po");
  assert.equal(await tab.row("open the file").locator(".target").innerText(), `افتح الملف ${markup}`);
  assert.equal(await page.locator("#mark, main img").count(), 0);
  assert.equal(await tab.field.evaluate((element) => getComputedStyle(element).direction), "rtl");
});

test("a long text has only the rows in sight in the page, and its last line can be reached", async () => {
  const lines = Array.from({ length: 300 }, (_, at) => `the vault ${at + 1}`);
  await page.getByRole("radio", { name: "vault" }).check();
  await page.getByRole("textbox", { name: "English" }).fill(lines.join("\n"));
  await page.getByRole("button", { name: "Review line by line" }).click();
  await page.getByLabel("Order").selectOption("file");
  await page.locator("#scroller").evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await tab.row("the vault 300").locator(".target", { hasText: "Tresor" }).waitFor();
  assert((await page.locator(".row").count()) < 50);
  await page.getByRole("searchbox", { name: "Search", exact: true }).fill("vault 217");
  await tab.shows("the vault 217");
  assert.equal(await page.locator(".row").count(), 1);
});

test("an upload's work outlasts a killed server, the port and the browser", async () => {
  await review("vault", upload("kept.txt", "Lock the door\nShut the gate\n"));
  await tab.confirm("Lock the door", "Die Tür verriegeln");
  await tab.edit("Shut the gate", "Das Tor");
  await tab.saved();
  await server.kill();
  await tab.field.pressSequentially(" zu");
  await tab.shows("Your latest typing is only in this browser");
  await server.start();
  await tab.saved();
  await server.startElsewhere();

  const other = new Tab(await newPage(browser));
  await other.page.goto(server.address);
  await other.page.getByRole("link", { name: "kept.txt" }).click();
  await other.shows("1 of 2 confirmed");
  assert.equal((await download(other.page)).text, "Die Tür verriegeln\nDas Tor zu\n");
  await other.page.close();
});

test("undoing a confirmation takes back what the engine has learned", async () => {
  const translation = () => server.run("translate", "--engine", "engines/vault", "line.txt").trim();
  server.write("line.txt", "Delete the file\n");
  const before = translation();
  await review("vault", upload("undo.txt", "Delete the file\n"));
  await tab.confirm("Delete the file", "Weg mit der Datei");
  assert.equal(translation(), "Weg mit der Datei");
  await page.keyboard.press("Control+z");
  await tab.shows("Undid the change to 1 segment");
  assert.equal(await tab.field.inputValue(), "Weg mit der Datei");
  assert.equal(translation(), before);
});

test("a review that the browser has kept is taken over", async () => {
  const id = "0a1b2c3d-0000-4000-8000-000000000001";
  await page.evaluate(async (id) => {
    const request = indexedDB.open("lichen", 1);
    request.onupgradeneeded = () =>
      ["summaries", "files", "work"].forEach((name) => request.result.createObjectStore(name));
    await new Promise((resume) => (request.onsuccess = resume));
    const transaction = request.result.transaction(["summaries", "files", "work"], "readwrite");
    const engine = { name: "vault", from: "en", to: "de" };
    transaction.objectStore("summaries").put({ id, name: "old.txt", engine, total: 2, confirmed: 1, time: 1 }, id);
    transaction.objectStore("files").put(new TextEncoder().encode("one door\n\ntwo doors\n").buffer, id);
    transaction.objectStore("work").put({ place: 0, own: "eine T", isConfirmed: false, draft: null }, [id, 0]);
    transaction.objectStore("work").put({ place: 1, own: "zwei Türen", isConfirmed: true, draft: null }, [id, 1]);
    await new Promise((resume) => (transaction.oncomplete = resume));
    request.result.close();
  }, id);
  await page.reload();
  await page.getByRole("link", { name: "old.txt" }).waitFor();

  const other = new Tab(await newPage(browser));
  await other.page.goto(`${server.address}/#${id}`);
  await other.shows("1 of 2 confirmed");
  assert.equal((await download(other.page)).text, "eine T\n\nzwei Türen\n");
  await other.page.close();
});

test("an engine is searched, added to, pruned, exported and deleted", async () => {
  await tab.press("+ New engine");
  await build("spare", "de", example("old.po"));
  await tab.press("Manage spare");
  await tab.shows("22 pairs");
  await page.getByLabel("Search the engine").fill("IST VOLL");
  await tab.shows(/^1 pair$/);
  await assertAccessible(page);
  await tab.press("Remove the vault is full");
  await tab.shows(/^0 pairs$/);
  await page
    .getByLabel("Add a memory")
    .setInputFiles(upload("more.csv", "en,de\nthe cup is full,die Tasse ist voll\n"));
  await tab.shows("die Tasse ist voll");
  await page.getByLabel("Add a glossary").setInputFiles(upload("terms.csv", "en,de\ncup,Becher\n"));
  await tab.shows("Learned 1 term from terms.csv");
  await page.getByLabel("Search the engine").fill("");
  await page.getByLabel("List", { exact: true }).selectOption("terms");
  await tab.press("Remove cup");
  await tab.shows(/^0 terms$/);
  const { name, text } = await download(page, () => tab.press("Export as TMX"));
  assert(name === "spare.tmx" && text.includes("die Tasse ist voll") && !text.includes("the vault is full"), text);

  await page.getByText("Delete this engine").click();
  await page.getByLabel("Type its name").fill("vault");
  await tab.press("Delete for good");
  await tab.shows("that is not the engine's name");
  await assertAccessible(page);
  await page.getByLabel("Type its name").fill("spare");
  await tab.press("Delete for good");
  await page.getByRole("radio", { name: "spare" }).waitFor({ state: "detached" });
  assert(!existsSync(join(server.folder, "engines/spare")));
});

test("a key is asked for, and one that may only read teaches nothing", async () => {
  await server.start("--key", "teach", "--read-key", "look");
  await page.reload();
  await page.getByLabel("Key", { exact: true }).fill("look");
  await page.keyboard.press("Enter");
  const before = await page.locator(".engine", { hasText: "vault" }).innerText();
  await review("vault", upload("a.txt", "Lock the vault\nShow the vault\n"));
  await tab.confirm("Lock the vault", "Den Tresor verriegeln");
  await tab.shows("may not teach");
  const request = { method: "POST", headers: { Authorization: "Bearer look" } };
  assert.equal((await fetch(`${server.address}/workbench/builds?name=other&from=en&to=de`, request)).status, 403);
  await page.getByRole("link", { name: "Lichen" }).click();
  await page.getByRole("link", { name: "a.txt" }).waitFor();
  assert.equal(await page.locator(".jobs li").count(), 1);
  assert.equal(await page.locator(".engine", { hasText: "vault" }).innerText(), before);
});
