// `lichen review` in a browser, on the example app and a catalogue. The texts are model-written.

import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, beforeEach, test } from "node:test";

import {
  assertAccessible,
  eventually,
  example,
  IS_FIREFOX,
  launchBrowser,
  newPage,
  Server,
  Tab,
  watch,
} from "./desk.js";

const [GERMAN, ENGLISH, LOCK] = ["web/locales/de.json", "web/locales/en.json", "lichen.lock"];
const MARKUP = "<b id=mark>bold</b> <img src=none>";
const CATALOGUE = "po/<i id=mark>/de.po";
const SETTINGS = `source_language = "en"
base = "none"
[[files]]
source = "web/locales/en.json"
target = "web/locales/{language}.json"
[[files]]
target = "po/<i id=mark>/{language}.po"
`;
const MESSAGES = `msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"

#. A button. ${MARKUP}
#: src/toolbar.c:42
#, max-length:12
msgctxt "${MARKUP}"
msgid "Empty the bin ${MARKUP}"
msgstr ""

#, c-format
msgid "%d backups are overdue"
msgstr "Einige Sicherungen sind überfällig"
`;

const browser = await launchBrowser();
/** @type {Server} */
let server;
/** @type {Tab} */
let tab;
/** @type {string[][]} */
let faults;

/** A tab in a browser with no data of the site. @param {string} language */
async function openTab(language) {
  const page = await newPage(browser);
  faults.push(watch(page));
  await page.goto(`${server.address}/#${language}`);
  await page
    .locator(language ? ".row" : "tbody a")
    .first()
    .waitFor();
  return new Tab(page);
}

/** @param {string} name @param {string} old @param {string} wanted */
function rewrite(name, old, wanted) {
  assert(server.read(name).includes(old));
  server.write(name, server.read(name).replace(old, wanted));
}

/** @param {string} filter */
const show = (filter) => tab.page.getByLabel("Show", { exact: true }).selectOption(filter);
/** @param {string} text */
const searchFor = (text) => tab.page.getByRole("searchbox", { name: "Search", exact: true }).fill(text);
const german = () => JSON.parse(server.read(GERMAN));

beforeEach(async () => {
  [server, faults] = [new Server("review"), []];
  cpSync(example("app/web"), join(server.folder, "web"), { recursive: true });
  server.write("lichen.toml", SETTINGS);
  server.write(CATALOGUE, MESSAGES);
  server.run("sync", "--language", "de");
  await server.start();
  tab = await openTab("de");
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  await server.close();
  assert.deepEqual(faults.flat(), []);
});
after(() => browser.close());

test("the counts are those of status, a confirmation is written at once, and undoing it restores every byte", async () => {
  const home = await openTab("");
  const counts = async () =>
    (await home.page.locator("tr", { hasText: "German" }).locator(".figure").allTextContents()).join();
  const expected = () => {
    const { translated, drafted, stale, missing } = JSON.parse(server.run("status", "--json")).languages[0];
    return [translated, drafted, stale, missing].join();
  };
  const [before, files] = [expected(), [GERMAN, LOCK].map(server.read)];
  await eventually(async () => (await counts()) === before);
  await assertAccessible(home.page);

  await tab.page.bringToFront();
  await tab.confirm("Delete the vault", "Den Tresor vernichten");
  await eventually(() => german().vault.delete === "Den Tresor vernichten");
  await tab.confirm("{{count}} file was deleted", "{{count}} Datei ist weg.");
  await tab.row("{{count}} file was deleted").getByText("Not written yet").waitFor();
  assert.notEqual(german().file.deleted_one, "{{count}} Datei ist weg.");
  await tab.confirm("{{count}} files were deleted", "{{count}} Dateien sind weg.");
  await tab.page.getByText("Not written yet").first().waitFor({ state: "detached" });
  assert.equal(german().file.deleted_one, "{{count}} Datei ist weg.");
  assert.match(server.read(LOCK), /"key":"vault.delete","state":"approved"/);
  assert.notEqual(expected(), before);
  await eventually(async () => (await counts()) === expected());
  await assertAccessible(tab.page);

  for (const source of ["files were deleted", "file was deleted", "Delete the vault"]) {
    await tab.press("Undo");
    await tab.row(source).getByText("Unconfirmed").waitFor();
  }
  assert.deepEqual([GERMAN, LOCK].map(server.read), files);
});

test("a file that changes on disk is read again, and is not written over", async () => {
  await tab.edit("Delete the vault", "Den Tresor vernichten");
  await tab.saved();
  const texts = german();
  Object.assign(texts.vault, { delete: "Tresor entsorgen", open: "Tresor aufsperren" });
  server.write(GERMAN, JSON.stringify(texts, null, 2));
  await tab.page.locator("#rival", { hasText: "Tresor entsorgen" }).waitFor();
  await tab.field.press("Enter");
  await assertAccessible(tab.page);
  assert.equal(german().vault.delete, "Tresor entsorgen");
  await tab.press("Keep mine");
  await tab.confirm("Delete the vault");
  await eventually(() => german().vault.delete === "Den Tresor vernichten");
  assert.equal(german().vault.open, "Tresor aufsperren");

  rewrite(GERMAN, "Der Tresor ist voll.", "Kein Platz mehr.");
  await tab.press("Undo");
  await tab.shows("Undid the change");
  assert.deepEqual([german().vault.delete, german().vault.full], ["Tresor entsorgen", "Kein Platz mehr."]);
});

test("two tabs see each other's work, and a conflict is settled by hand", async () => {
  await show("all");
  await searchFor("the snapshot");
  const other = await openTab("de");
  await other.confirm("Restore the snapshot", "Den Stand zurückholen");
  await tab.page.bringToFront();
  await tab.row("Restore the snapshot").getByText("Den Stand zurückholen").waitFor();
  await searchFor("");
  await show("open");
  await tab.edit("Delete the vault", "meins");
  await other.page.bringToFront();
  await other.row("Delete the vault").getByText("meins").waitFor();
  await other.edit("Delete the vault", "deins");
  await tab.page.bringToFront();
  await tab.page.locator("#rival", { hasText: "deins" }).waitFor();
  assert.equal(await tab.field.inputValue(), "meins");

  await tab.page.reload();
  await tab.press("1 to settle");
  assert.equal(await tab.field.inputValue(), "meins");
  await tab.press("Take theirs");
  assert.equal(await tab.field.inputValue(), "deins");
  await tab.saved();
});

test("a killed server and a closed browser lose neither a confirmation nor the typing", async () => {
  await tab.edit("Restore the snapshot", "Den Stand");
  await tab.saved();
  await tab.confirm("Delete the vault", "Den Tresor vernichten");
  await server.kill();
  await tab.page.close();
  await server.startElsewhere();
  assert.equal(german().vault.delete, "Den Tresor vernichten");
  tab = await openTab("de");
  await tab.edit("Restore the snapshot");
  assert.equal(await tab.field.inputValue(), "Den Stand");
});

test("a segment is shown with what its project knows of it, and markup stays text", async () => {
  await tab.edit("Empty the bin", `Den Papierkorb leeren ${MARKUP}`);
  for (const text of [`A button. ${MARKUP}`, "src/toolbar.c:42", CATALOGUE, "56 of 12 characters"]) {
    await tab.panel.getByText(text).first().waitFor();
  }
  await tab.shows("over the limit of 12 characters");
  assert.equal(await tab.page.locator("#mark, main img").count(), 0);

  rewrite(ENGLISH, "The vault is full.", "The vault is almost full.");
  await tab.row("almost full").waitFor();
  await show("stale");
  await tab.panel.locator("ins", { hasText: "almost" }).first().waitFor();
  await tab.panel.getByText("vault.full").waitFor();
  assert.equal(await tab.page.locator(".row").count(), 1);

  await show("finding:placeholder");
  await tab.panel.getByText("%d is missing").waitFor();
  assert.equal(await tab.page.locator(".row").count(), 1);
  await show("confirmed");
  await searchFor("vault.open");
  await tab.panel
    .locator("dd [lang=fr]", { hasText: JSON.parse(server.read("web/locales/fr.json")).vault.open })
    .waitFor();
  await assertAccessible(tab.page);
});

test("texts are replaced after a preview, and many are confirmed at once", async () => {
  const before = server.read(GERMAN);
  await show("confirmed");
  await tab.press("Replace");
  await tab.page.getByLabel("Find", { exact: true }).fill("Tresor");
  await tab.page.getByLabel("Replace with").fill("$& Safe");
  await tab.page.getByLabel("Whole words").check();
  await tab.page.getByRole("checkbox", { name: "The vault is full." }).uncheck();
  await assertAccessible(tab.page);
  assert.equal(server.read(GERMAN), before);
  await tab.page.locator("#replace-all").click();
  await eventually(() => german().vault.open === "Den $& Safe öffnen");
  assert.deepEqual([german().vault.title, german().vault.full], ["Tresore", "Der Tresor ist voll."]);
  await tab.press("Undo");
  await eventually(() => server.read(GERMAN) === before);

  await show("open");
  await tab.page.getByLabel("File", { exact: true }).selectOption(GERMAN);
  await tab.page.locator("#drafting:empty").waitFor({ state: "attached" });
  await tab.page.getByLabel("Select all that are shown").check();
  await tab.row("Delete the vault").getByRole("checkbox").uncheck();
  await tab.page.locator("#confirm-selected").click();
  await tab.shows(/^Confirmed \d+ segments\.$/);
  await eventually(() => JSON.parse(server.run("status", "--json")).languages[0].drafted === 2);
});

test("a term is made from a selection, the memory is searched, and undoing takes the lessons back", async () => {
  const draft = tab.row("Delete the vault").locator(".target");
  await tab.edit("Restore the snapshot", "Bunker");
  await tab.field.selectText();
  await tab.page.keyboard.press("Control+g");
  assert.equal(await tab.page.getByLabel("Target term").inputValue(), "Bunker");
  await tab.page.getByLabel("Source term").fill("vault");
  await assertAccessible(tab.page);
  await tab.press("Add");
  await draft.getByText("Bunker").waitFor();
  assert.match(server.read("lichen-terms.tbx"), /<term>vault<.*<term>Bunker</);
  await tab.press("Undo");
  await draft.getByText("Tresor").waitFor();
  assert(!existsSync(join(server.folder, "lichen-terms.tbx")));

  const { x = 0, y = 0 } = (await tab.row("Restore the snapshot").locator(".source .text").boundingBox()) ?? {};
  await tab.page.mouse.move(x + 1, y + 10);
  await tab.page.mouse.down();
  await tab.page.mouse.move(x + 250, y + 10, { steps: 5 });
  await tab.page.mouse.up();
  await tab.press("Add a term");
  assert.equal(await tab.page.getByLabel("Source term").inputValue(), "Restore the snapshot");
  await tab.page.keyboard.press("Escape");

  /** @param {RegExp} count */
  const find = async (count) => {
    await tab.press("Search the memory");
    await tab.page.getByLabel("Words in either language").fill("zurückholen");
    await tab.shows(count);
    await assertAccessible(tab.page);
    await tab.press("Close");
  };
  await tab.confirm("Restore the snapshot", "Den Stand zurückholen");
  await find(/^1 pair$/);
  await tab.press("Undo");
  await tab.shows("Undid the change");
  await find(/^0 pairs$/);
});

test("an input method's Enter confirms nothing", { skip: IS_FIREFOX && "only Chromium can be given one" }, async () => {
  const session = await tab.page.context().newCDPSession(tab.page);
  await tab.edit("Delete the vault", "");
  await session.send("Input.imeSetComposition", { text: "きんこ", selectionStart: 3, selectionEnd: 3 });
  await tab.saved();
  await session.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await session.send("Input.insertText", { text: "金庫" });
  await tab.saved();
  assert.equal(await tab.field.inputValue(), "金庫");
  await tab.row("Delete the vault").getByText("Unconfirmed").waitFor();
});
