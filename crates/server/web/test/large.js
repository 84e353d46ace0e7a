// For the benchmark: times the workbench on a large file during and after its drafting.
// Takes a memory and a PO, and prints JSON.

import { launchBrowser, Server, timed } from "./desk.js";

const [memory = "", file = ""] = process.argv.slice(2);
const [server, browser] = [new Server("serve", "--dir", "engines"), await launchBrowser()];

/** Scrolls and types. @param {import("playwright-core").Page} page */
async function use(page) {
  const frames = await page.locator("#scroller").evaluate(async (scroller) => {
    const times = [];
    for (let frame = 0; frame < 300; frame += 1) {
      scroller.scrollTop += 120;
      times.push(await new Promise(requestAnimationFrame));
    }
    return times;
  });
  await page.locator(".row .state").nth(10).click();
  const field = page.getByRole("textbox", { name: "Translation", exact: true });
  const keys = [];
  for (const key of "le comité se réunira demain matin") keys.push(await timed(() => field.pressSequentially(key)));
  return { frames, keys };
}

try {
  await server.start();
  const page = await browser.newPage({ viewport: { width: 1300, height: 1000 } });
  page.setDefaultTimeout(600_000);
  await page.goto(server.address);
  await page.getByLabel("Translation memory").setInputFiles(memory);
  await page.getByLabel("Into").fill("fr");
  await page.getByLabel("Name", { exact: true }).fill("large");
  await page.getByRole("button", { name: "Build" }).click();
  await page.getByRole("radio", { name: "large" }).check();
  const opening = await timed(async () => {
    await page.getByLabel("Drop a PO or XLIFF").setInputFiles(file);
    await page.locator(".gauge").first().waitFor();
  });
  const drafting = await use(page);
  await page.locator("#drafting:empty").waitFor({ state: "attached" });
  console.log(JSON.stringify({ opening, drafting, drafted: await use(page) }));
} finally {
  await Promise.all([browser.close(), server.close()]);
}
