// The flame graph, served and offline.
import assert from "node:assert/strict";
import test from "node:test";
import { eventually, writeInput } from "./harness.mjs";
import { boxIs, clickBox, colourAt, enter, exported, RUN, shows, STACKS, titlesOf, VIEWERS } from "./page.mjs";

for (const [kind, start] of VIEWERS) {
  const load = async (t, text = STACKS) => (await start(t, writeInput(t, "input", text))).page;

  test(`${kind}: boxes are drawn as wide as their cost, widest first or by name`, async (t) => {
    const page = await load(t);
    await boxIs(page, 2, 59, "parse Total 60 60.0% Self 20 20.0%");
    await boxIs(page, 2, 61, "draw Total 35 35.0% Self 0 0.0%");
    await boxIs(page, 2, 97, "");
    assert.equal((await colourAt(page, 2, 30))[3], 255);
    assert.equal((await colourAt(page, 2, 97))[3], 0);
    assert.equal(await page.isVisible(".estimated:visible"), false);
    await page.click("#byName");
    await boxIs(page, 2, 30, /^draw /);
  });

  test(`${kind}: a click zooms, and Back, Forward and a reload keep to the address`, async (t) => {
    const page = await load(t);
    await clickBox(page, 2, 70);
    await shows(page, "#zoomed", "35 (35.0%) in draw");
    await boxIs(page, 3, 5, /^paint Total 25 /);
    await boxIs(page, 3, 98, /^read Total 10 /);
    await page.goBack();
    await shows(page, "#zoomed", "100 (100.0%)");
    await page.goForward();
    await page.reload();
    await shows(page, "#zoomed", "35 (35.0%) in draw");
    await page.click("#reset-zoom");
    await boxIs(page, 2, 5, /^parse /);
  });

  test(`${kind}: search finds what is too narrow to draw`, async (t) => {
    const page = await load(t, "a;b;wide 3999\na;b;thin 1\nz 96000\n");
    await page.fill("#search", "thin");
    await shows(page, "#matched", "Matched 1 (<0.01%)");
  });

  test(`${kind}: search counts nested matches once, and dims the rest`, async (t) => {
    const page = await load(t);
    const [read, paint] = [await colourAt(page, 3, 20), await colourAt(page, 3, 70)];
    await page.fill("#search", "READ");
    await shows(page, "#matched", "Matched 50 (50.0%)");
    assert.deepEqual(await colourAt(page, 3, 20), read);
    assert.notDeepEqual(await colourAt(page, 3, 70), paint);
    await page.fill("#search", "r");
    await shows(page, "#matched", "Matched 95 (95.0%)");
    await page.fill("#search", "(");
    await shows(page, "#matched", /^Matched 0 /);
  });

  test(`${kind}: inverted, the graph starts from self costs`, async (t) => {
    const page = await load(t);
    await page.click("#invert");
    await boxIs(page, 1, 45, /^read Total 50 /);
    await boxIs(page, 2, 45, /^draw Total 10 /);
    await clickBox(page, 1, 45);
    await shows(page, "#zoomed", "50 (50.0%) in read");
    await boxIs(page, 2, 75, /^parse Total 40 /);
  });

  test(`${kind}: focus keeps a function's stacks, and hide gives its cost to its caller`, async (t) => {
    const page = await load(t);
    await enter(page, "#focus", "^dr");
    await boxIs(page, 2, 5, "draw Total 35 100.0% Self 0 0.0%");
    await enter(page, "#hide", "draw|paint");
    await boxIs(page, 1, 5, "main Total 35 100.0% Self 25 71.4%");
    await boxIs(page, 2, 5, /^read Total 10 /);
    await enter(page, "#focus", "absent");
    await page.getByText("Nothing to show").waitFor();
  });

  test(`${kind}: the metric switches, with its unit, and estimates are marked`, async (t) => {
    const page = await load(t, RUN);
    await boxIs(page, 2, 5, "slow Total ≈ 8.00 ms 80.0% Self ≈ 8.00 ms 80.0% Calls 3");
    await page.waitForSelector(".estimated:visible");
    await page.selectOption("#metric", "mu");
    await boxIs(page, 2, 5, /^big Total ≈ 3.00 KiB 75.0% /);
  });

  test(`${kind}: a negative cost takes room`, async (t) => {
    const page = await load(t, "main;take 60\nmain;free -40\n");
    await boxIs(page, 2, 55, /^take Total 60 /);
    await boxIs(page, 2, 65, /^free Total [-−]40 /);
  });

  test(`${kind}: a stack 20,000 deep opens`, async (t) => {
    const page = await load(t, `${"f;".repeat(20000)}g 7\n`);
    await boxIs(page, 5, 50, /^f Total 7 /);
  });

  test(`${kind}: the keyboard moves, zooms, inverts and searches`, async (t) => {
    const page = await load(t);
    await shows(page, "#zoomed", /^100 /);
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await shows(page, "#zoomed", /in draw$/);
    await page.keyboard.press("Backspace");
    await shows(page, "#zoomed", /in main$/);
    await page.keyboard.press("i");
    await boxIs(page, 1, 5, /^read /);
    await page.keyboard.type("/paint");
    await shows(page, "#matched", "Matched 25 (25.0%)");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Escape");
    await page.keyboard.press("?");
    await page.waitForSelector("#help");
  });

  test(`${kind}: the theme follows the system until one is chosen`, async (t) => {
    const page = await load(t);
    const brightness = async () => (await colourAt(page, 2, 30)).slice(0, 3).reduce((sum, part) => sum + part) / 3;
    const isDark = async () => (await brightness()) < 128;
    await eventually(isDark, false);
    await page.emulateMedia({ colorScheme: "dark" });
    await eventually(isDark, true);
    await page.click("#theme");
    await eventually(isDark, false);
    await page.reload();
    await eventually(isDark, false);
  });

  test(`${kind}: export saves the current view`, async (t) => {
    const page = await load(t);
    await enter(page, "#focus", "draw");
    await shows(page, "#zoomed", /^35 /);
    assert.equal(String(await exported(page, "folded")), "main;draw;paint 25\nmain;draw;read 10\n");
    const titles = await titlesOf(page, await exported(page, "svg"));
    assert.deepEqual(titles.map((title) => title.split(" ")[0]).sort(), ["all", "draw", "main", "paint", "read"]);
  });
}
