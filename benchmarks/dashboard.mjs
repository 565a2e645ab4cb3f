// Times a dashboard in Chromium, for dashboard.py. CPU is the time that the page's main thread ran.
import { createRequire } from "node:module";

const [tools, executablePath, url, screenshot] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");

const browser = await chromium.launch({ executablePath });
const runs = {};

// In the page: resolves with the clock once the first frame after drawing is done.
const whenDrawn = () =>
  new Promise((resolve) => {
    const finish = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    new MutationObserver(finish).observe(document, { subtree: true, attributeFilter: ["data-selection"] });
  });

for (let round = 0; round < 3; round++) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1120 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const cpu = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find((m) => m.name === "ThreadTime").value;
  async function measure(name, action) {
    const before = name === "open" ? 0 : await cpu();
    const wall = await action();
    const used = 1000 * ((await cpu()) - before);
    const decisions = (await page.textContent("#decisions")).split(" ")[0];
    (runs[name] ??= []).push({ wall, cpu: used, decisions });
  }

  await page.addInitScript(`window.whenDrawn = ${whenDrawn}; window.opened = window.whenDrawn();`);
  await measure("open", async () => {
    await page.goto(url);
    return page.evaluate(() => window.opened);
  });
  if (screenshot && !round) await page.screenshot({ path: screenshot });
  const href = (selector) => page.locator(selector).first().getAttribute("href");
  const selections = {
    "a verdict": "#verdict=would-stop",
    "the busiest host": "#host=github.com",
    "a pattern": "#host=*.example*",
    "a project": "#project=/src/shop",
    "a program on a machine": "#program=git&device=laptop-01",
    "a session": await href("#breakdown tbody a"),
    "the last day": await href("#periods a"),
    everything: "#all",
  };
  for (const [name, hash] of Object.entries(selections)) {
    await measure(name, () =>
      page.evaluate(async (address) => {
        const [start, drawn] = [performance.now(), window.whenDrawn()];
        location.hash = address;
        return (await drawn) - start;
      }, hash),
    );
  }
  await page.close();
}
await browser.close();
const median = (three) => three.sort((a, b) => a.wall - b.wall)[1];
console.log(JSON.stringify(Object.fromEntries(Object.entries(runs).map(([name, three]) => [name, median(three)]))));
