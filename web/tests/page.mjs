// Small profiles, and ways to read and work the viewer's page as a person does.
import { readFileSync } from "node:fs";
import { eventually, offline, view } from "./harness.mjs";

/** Whatever holds of the viewer holds of both. */
export const VIEWERS = Object.entries({ view, offline });

/** 100 samples, so that a cost is also a percentage and a position. */
export const STACKS = "main;parse;read 40\nmain;parse 20\nmain;draw;read 10\nmain;draw;paint 25\nmain 5\n";

/** An XHProf run, in which most time is in `slow` and most memory in `big`. */
export const RUN = JSON.stringify({
  "main()": { ct: 1, wt: 10000, mu: 4096 },
  "main()==>slow": { ct: 3, wt: 8000, mu: 1024 },
  "main()==>big": { ct: 7, wt: 1500, mu: 3072 },
});

const ROW_HEIGHT = 20;

export function idle(page) {
  return page.waitForSelector("body:has([aria-busy]):not(:has([aria-busy=true]))");
}

/** Waits until the element's text, with single spaces, is `expected` or matches it. */
export function shows(page, selector, expected) {
  return eventually(async () => (await page.innerText(selector)).replace(/\s+/g, " ").trim(), expected);
}

/** Waits until a table has these rows, each given as its cells' text with " | " between. */
export function lists(page, selector, expected) {
  const text = (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()).join(" | "));
  return eventually(() => page.locator(`${selector} tbody tr`).evaluateAll(text), expected);
}

/** Waits until a table lists these functions. */
export function names(page, selector, expected) {
  return eventually(() => page.locator(`${selector} tbody button`).allTextContents(), expected);
}

async function placeOf(page, depth, percent) {
  await idle(page);
  const { x, y, width } = await page.locator("#flame").boundingBox();
  return [x + (width * percent) / 100, y + (depth + 0.5) * ROW_HEIGHT];
}

export async function clickBox(page, depth, percent) {
  await page.mouse.click(...(await placeOf(page, depth, percent)));
}

/** Waits until pointing there gives this tooltip: a name and its figures, or "" for none. */
export function boxIs(page, depth, percent, expected) {
  return eventually(async () => {
    await page.mouse.move(...(await placeOf(page, depth, percent)));
    const parts = await page.locator("#tooltip:visible :is(strong, th, td)").allTextContents();
    return parts.join(" ");
  }, expected);
}

/** The colour drawn near the top of a box, above its label. */
export async function colourAt(page, depth, percent) {
  await idle(page);
  const read = (canvas, [share, y]) => [...canvas.getContext("2d").getImageData(canvas.width * share, y, 1, 1).data];
  return page.locator("#flame").evaluate(read, [percent / 100, depth * ROW_HEIGHT + 3]);
}

export function choose(page, table, name) {
  return page.locator(`${table} tbody`).getByRole("button", { name, exact: true }).click();
}

export async function enter(page, selector, text) {
  await page.fill(selector, text);
  await page.press(selector, "Enter");
}

/** The bytes of the file that the export menu saves. */
export async function exported(page, format) {
  await idle(page);
  const [download] = await Promise.all([page.waitForEvent("download"), page.selectOption("#export", format)]);
  return readFileSync(await download.path());
}

/** The hover texts of an SVG, which must be well formed. */
export async function titlesOf(page, svg) {
  // The viewer's own policy would object to the picture's style sheet.
  const blank = await page.context().newPage();
  const read = (text) => {
    const picture = new DOMParser().parseFromString(text, "image/svg+xml");
    if (picture.documentElement.localName !== "svg" || picture.querySelector("parsererror")) throw new Error(text);
    return [...picture.querySelectorAll("g > title")].map((title) => title.textContent);
  };
  return blank.evaluate(read, svg.toString());
}
