// The function table, callers and callees, and text that looks like markup, served and offline.
import assert from "node:assert/strict";
import test from "node:test";
import { writeInput } from "./harness.mjs";
import { boxIs, choose, enter, exported, lists, names, RUN, shows, STACKS, titlesOf, VIEWERS } from "./page.mjs";

for (const [kind, start] of VIEWERS) {
  const load = async (t, text = STACKS, file = "input") => {
    const { page } = await start(t, writeInput(t, file, text));
    await page.click("#tab-functions");
    return page;
  };

  test(`${kind}: the table sorts, and narrows as one types`, async (t) => {
    const page = await load(t);
    await lists(page, "#functions", [
      "50 50.0% | 50 50.0% | read",
      "25 25.0% | 25 25.0% | paint",
      "20 20.0% | 60 60.0% | parse",
      "5 5.0% | 100 100.0% | main",
      "0 0.0% | 35 35.0% | draw",
    ]);
    await page.click("#sort-total");
    await names(page, "#functions", ["main", "parse", "read", "draw", "paint"]);
    await page.click("#sort-total");
    await names(page, "#functions", ["paint", "draw", "read", "parse", "main"]);
    await page.click("#sort-function");
    await names(page, "#functions", ["draw", "main", "paint", "parse", "read"]);
    await page.locator("#search").pressSequentially("PA");
    await names(page, "#functions", ["paint", "parse"]);
  });

  test(`${kind}: a long table has pages`, async (t) => {
    const page = await load(t, Array.from({ length: 102 }, (_, i) => `f${i + 1} ${i + 1}\n`).join(""));
    await shows(page, "#function-count", "1–100 of 102");
    await page.click("#next-page");
    await names(page, "#functions", ["f2", "f1"]);
  });

  test(`${kind}: callers and callees lead from one function to the next`, async (t) => {
    const page = await load(t);
    await choose(page, "#functions", "read");
    await lists(page, "#callers", ["40 40.0% | parse", "10 10.0% | draw"]);
    await choose(page, "#callers", "draw");
    await lists(page, "#callees", ["25 25.0% | paint", "10 10.0% | read"]);
    await page.goBack();
    await shows(page, "#selected", "read");
    await page.click("#hide-selected");
    await names(page, "#functions", ["parse", "paint", "draw", "main"]);
  });

  test(`${kind}: recursion counts once, also after hide`, async (t) => {
    const page = await load(t, "a;x;a;x;a 60\na;b 40\n");
    await enter(page, "#hide", "x");
    await lists(page, "#functions", ["60 60.0% | 100 100.0% | a", "40 40.0% | 40 40.0% | b"]);
    await choose(page, "#functions", "a");
    await lists(page, "#callees", ["60 60.0% | a", "40 40.0% | b"]);
  });

  test(`${kind}: calls are counted, and the keyboard selects a row`, async (t) => {
    const page = await load(t, RUN);
    await page.click("#sort-calls");
    await names(page, "#functions", ["big", "slow", "main()"]);
    await page.locator("#functions tbody button").first().focus();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await lists(page, "#callers", ["8.00 ms 80.0% | 3 | main()"]);
  });

  test(`${kind}: damage is shown`, async (t) => {
    const page = await load(t, `${STACKS}no weight\n`);
    await shows(page, ".damage:visible", /^Damaged input .*\(1\)$/);
  });

  test(`${kind}: markup in a name is text everywhere`, async (t) => {
    const name = "</script><script>alert(1)</script><img src=x>";
    const page = await load(t, `<!--;${name} 1\n`, "<b>input");
    await choose(page, "#functions", name);
    await shows(page, "#selected", name);
    await names(page, "#callers", ["<!--"]);
    await shows(page, "#title", /<b>input/);
    await page.click("#focus-selected");
    await page.click("#tab-flame");
    await boxIs(page, 2, 50, `${name} Total 1 100.0% Self 1 100.0%`);
    assert.equal(await page.locator("img, #title b").count(), 0);
    assert.ok((await titlesOf(page, await exported(page, "svg"))).some((title) => title.startsWith(name)));
  });
}
