// For the benchmark: times `lichen review` on a large project. Takes its folder and a language, and prints JSON.

import { cpSync } from "node:fs";

import { eventually, launchBrowser, Server, Tab, timed } from "./desk.js";

const CONFIRMATIONS = 20;

const [project = "", language = ""] = process.argv.slice(2);
const [server, browser] = [new Server("review"), await launchBrowser()];

/** From the key to the frame that shows the next segment, by the page's own clock. */
const timeConfirmation = () =>
  new Promise((resolve) => {
    const [began, active] = [performance.now(), document.querySelector(".row.active")];
    const look = () => (active?.matches(".active") ? requestAnimationFrame(look) : resolve(performance.now() - began));
    document.getElementById("target")?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    look();
  });

try {
  cpSync(project, server.folder, { recursive: true });
  const tab = new Tab(await browser.newPage({ viewport: { width: 1280, height: 720 } }));
  const { page } = tab;
  const began = performance.now();
  await server.start();
  await page.goto(server.address);
  await page.locator("tbody a").first().waitFor();
  const languages = performance.now() - began;
  await page.getByText("Counting…").first().waitFor({ state: "detached" });
  const counts = performance.now() - began;
  const again = await timed(() => page.reload().then(() => page.locator("td.figure").first().waitFor()));
  const queue = await timed(() =>
    page
      .locator(`a[href="#${language}"]`)
      .click()
      .then(() => page.locator(".row").first().waitFor()),
  );
  await page.locator(".gauge").first().waitFor();
  await page.locator("#drafting:empty").waitFor({ state: "attached" });
  const confirmations = [];
  const writings = [];
  for (let count = 0; count < CONFIRMATIONS; count += 1) {
    const text = `${await tab.field.inputValue()} (${"x".repeat(count + 3)})`;
    await tab.field.fill(text);
    await tab.saved();
    confirmations.push(Number(await page.evaluate(timeConfirmation)));
    writings.push(
      await timed(() => eventually(() => server.read(`${language}.json`).includes(text.slice(-count - 5)))),
    );
  }
  console.log(JSON.stringify({ languages, counts, again, queue, confirmations, writings }));
} finally {
  await Promise.all([browser.close(), server.close()]);
}
