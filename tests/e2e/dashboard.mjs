// Opens a dashboard in Chromium, uses it, and prints what it saw as JSON.
import { createRequire } from "node:module";

const [tools, executablePath, url] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage();
const seen = { requests: [], complaints: [] };
page.on("request", (request) => seen.requests.push(request.url()));
page.on("console", (message) => seen.complaints.push(message.text()));
page.on("pageerror", (error) => seen.complaints.push(error.message));
await page.goto(url);

const names = (id) => page.locator(`#${id} tbody tr:visible th`).allTextContents();
seen.injected = await page.locator("img, iframe, marquee, [onerror], script:not(body > :last-child)").count();
seen.text = await page.locator("body").innerText();
seen.bars = await page.locator("#timeline .bars > div").count();
seen.newHosts = await names("new-hosts");
seen.atFirst = await names("destinations");
await page.click("#destinations button:text-is('Denied')");
seen.byDenied = await names("destinations");
await page.click("#destinations button:text-is('Destination')");
seen.byName = await names("destinations");
await page.fill("#filter", "B.EXAMPLE");
seen.filtered = await names("destinations");
await browser.close();
console.log(JSON.stringify(seen));
