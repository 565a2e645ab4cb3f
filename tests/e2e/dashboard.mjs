// Chromium for browser.py. Each line in names a step and its arguments, and each line out is that step's result.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [tools, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");

const browser = await chromium.launch({ executablePath });
let page;
let requests;
let complaints;

// The page draws on `hashchange`, and on typing after a short pause.
const settled = (pause = 0) =>
  page.evaluate((wait) => new Promise((done) => requestAnimationFrame(() => setTimeout(done, wait))), pause);

// In the page: what a person can read in each panel, with every list at full length.
function readFigures() {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const count = (text) => Number(text.split(" ")[0].replaceAll(",", ""));
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  function unfold(id) {
    for (let more; (more = document.querySelector(`#${id} .more button`));) more.click();
  }
  function table(id, tab) {
    all(`#${id} .tabs button`)
      .find((button) => button.textContent === tab)
      ?.click();
    unfold(id);
    const counts = (row) => sum(all(".count", row).map((cell) => count(cell.textContent)));
    const rows = all(`#${id} tbody tr`).map((row) => [row.querySelector("a").textContent, counts(row)]);
    return Object.fromEntries(rows.filter(([, decisions]) => decisions));
  }
  const tile = (outcome) => count(document.querySelector(`.tile.${outcome} strong`).textContent);
  const inBars = all(".bar").flatMap((bar) => bar.ariaLabel.split(": ")[1].split(", "));
  ["sent", "objections"].forEach(unfold);
  return {
    decisions: count(document.querySelector("#decisions").textContent),
    charted: sum(inBars.filter((text) => text !== "nothing").map(count)),
    allowed: tile("allowed"),
    would_stop: tile("logged"),
    asked: tile("asked"),
    blocked: tile("blocked"),
    by_destination: table("hosts", "Busiest"),
    by_program: table("breakdown", "Programs"),
    by_project: table("breakdown", "Projects"),
    by_rule: table("breakdown", "Rules"),
    by_tool: table("breakdown", "Tools"),
    by_device: table("machines"),
    bytes_out: Object.fromEntries(
      all("#sent li").map((item) => [item.querySelector("a").textContent, Number(item.querySelector("data").value)]),
    ),
    objections: all("#objections li").map((item) => [
      item.querySelector(".badge").textContent.toLowerCase(),
      item.querySelector("code")?.textContent ?? "",
      count(item.querySelector(".when").textContent),
    ]),
  };
}

const steps = {
  async open(url, options) {
    await page?.context().close();
    page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options });
    page.setDefaultTimeout(60_000);
    [requests, complaints] = [[], []];
    page.on("request", (request) => requests.push(request.url()));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.stack));
    await page.goto(url);
    await page.waitForSelector("body[data-selection]");
  },
  click: (selector) => page.locator(selector).first().click(),
  focus: (selector) => page.locator(selector).first().focus(),
  press: (key) => page.keyboard.press(key),
  type: (text) => page.fill("#filter", text).then(() => settled(150)),
  drag: (from, to) => page.dragAndDrop(from, to),
  back: () => page.goBack().then(() => null),
  texts: (selector) => page.locator(`${selector} >> visible=true`).allTextContents(),
  evaluate: (expression) => page.evaluate(expression),
  figures: () => page.evaluate(readFigures),
  requests: () => requests,
};

for await (const line of createInterface({ input: process.stdin })) {
  const [step, ...values] = JSON.parse(line);
  let result = null;
  try {
    result = (await steps[step](...values)) ?? null;
    await settled();
  } catch (error) {
    complaints.push(error.message);
  }
  console.log(JSON.stringify({ result, complaints: complaints.splice(0) }));
}
await browser.close();
