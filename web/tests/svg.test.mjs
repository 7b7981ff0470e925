// The script of the flame graph that `flame -o X.svg` writes, driven with real clicks and keys.
import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { eventually, folder, open, stackmill, writeInput } from "./harness.mjs";

const LONG = "App\\Syntax\\Tokenizer->readTheNextTokenFromTheInput";
const STACKS = `main;parse;parse;${LONG} 5\nmain;parse;Lex 25\nmain;parse 10\nmain;emit 50\nidle 10\n`;

function show(t, { args = [], stacks = STACKS, query = "" } = {}) {
  const path = join(folder(t), "graph.svg");
  stackmill("flame", "--width", "1020", ...args, "-o", path, writeInput(t, "input", stacks));
  return open(t, pathToFileURL(path).href + query, { viewport: { width: 1100, height: 700 } });
}

/** What is on the screen, depth first. */
async function boxes(page) {
  const all = await page.locator("#frames g").evaluateAll((groups) =>
    groups.map((group, index) => {
      const rect = group.querySelector("rect");
      const label = group.querySelector("text");
      const { x, width } = rect.getBoundingClientRect();
      const name = group.firstChild.textContent.split(" (")[0];
      const labelWidth = label?.getBoundingClientRect().width ?? 0;
      return { index, name, x, width, fill: getComputedStyle(rect).fill, label: label?.textContent, labelWidth };
    }),
  );
  return all.filter(({ width }) => width > 0);
}

const places = async (page) => (await boxes(page)).map(({ name, x, width }) => [name, Math.round(x), Math.round(width)]);
const box = async (page, name) => (await boxes(page)).find((each) => each.name === name);
const rect = async (page, name) => page.locator("#frames g rect").nth((await box(page, name)).index);
const click = async (page, name) => (await rect(page, name)).click();
const text = (page, id) => page.locator(`#${id}`).textContent();

async function search(page, pattern) {
  await page.keyboard.press("Control+f");
  await page.keyboard.type(pattern);
  return text(page, "matched");
}

for (const args of [[], ["--inverted"]]) {
  test(`zooming keeps the ancestors, and resets ${args}`, async (t) => {
    const page = await show(t, { args });
    const whole = await places(page);
    assert.ok(await page.locator("#unzoom").evaluate((button) => button.disabled));
    await click(page, "parse");
    assert.deepEqual(await places(page), [
      ["all", 10, 1000], ["main", 10, 1000], ["parse", 10, 1000], ["Lex", 10, 625], ["parse", 635, 125], [LONG, 635, 125],
    ]);
    await click(page, "main");
    assert.deepEqual(
      (await places(page)).map(([name]) => name),
      whole.map(([name]) => name).filter((name) => name !== "idle"),
    );
    for (const reset of [() => page.click("#unzoom"), () => page.keyboard.press("Escape"), () => click(page, "all")]) {
      await click(page, "Lex");
      assert.equal((await places(page)).length, 4);
      await reset();
      assert.deepEqual(await places(page), whole);
    }
  });
}

test("labels are refitted, and the details follow the pointer", async (t) => {
  const page = await show(t, { args: ["--nametype", "Method:"] });
  const narrow = (await box(page, LONG)).label;
  assert.match(narrow, /^read.*…$/);
  assert.ok((await boxes(page)).every(({ labelWidth, width }) => labelWidth < width));
  await click(page, LONG);
  assert.equal((await box(page, LONG)).label, LONG);
  await (await rect(page, "main")).hover();
  assert.deepEqual([await text(page, "details"), await text(page, "amounts")], ["Method: main", "(90 samples, 90.00%)"]);
  await page.keyboard.press("Escape");
  assert.equal((await box(page, LONG)).label, narrow);
});

test("a search counts nested matches once", async (t) => {
  const page = await show(t);
  const plain = await boxes(page);
  assert.equal(await search(page, "^parse$|Lex"), "Matched: 40.00%");
  const changed = (await boxes(page)).filter(({ fill }, i) => fill !== plain[i].fill);
  assert.deepEqual(changed.map(({ name }) => name), ["parse", "Lex", "parse"]);
  assert.equal(await search(page, "samples|all"), "Matched: 0.00%");
  assert.equal(await search(page, "lex"), "Matched: 0.00%");
  await page.click("#case");
  assert.equal(await text(page, "matched"), "Matched: 25.00%");
  await click(page, "parse");
  assert.equal(await text(page, "matched"), "Matched: 25.00%; in this zoom: 62.50%");
  assert.match(await search(page, "("), /Invalid regular expression/);
  await search(page, "emit");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  assert.equal(await text(page, "matched"), "");
  assert.deepEqual(await boxes(page), plain);
});

test("a search admits what is not drawn", async (t) => {
  const page = await show(t, { args: ["--minwidth", "20%"], query: "?s=emit" });
  assert.equal(await text(page, "matched"), "Matched: 50.00% (up to 65.00% with frames not drawn)");
  assert.equal(await search(page, "main"), "Matched: 90.00% (up to 100.00% with frames not drawn)");
});

test("names stay text, and whole", async (t) => {
  const name = "😀<img src=x onerror=alert(1)>]]>\x01&amp";
  const shown = name.replace("\x01", "␁");
  const page = await show(t, { stacks: `${name} 1\nother 3\n` });
  assert.equal(await search(page, "&amp$"), "Matched: 25.00%");
  await click(page, shown);
  assert.equal(await text(page, "details"), `Function: ${shown}`);
});

test("a tall graph opens at its root, and keeps the bar in sight", async (t) => {
  const page = await show(t, { stacks: `${Array.from({ length: 200 }, (_, i) => `f${i}`).join(";")} 1\n` });
  const isInSight = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top > 0 && bottom <= innerHeight;
  };
  const root = await rect(page, "all");
  assert.ok(await root.evaluate(isInSight));
  await page.evaluate(() => scrollTo(0, 500));
  assert.ok(!(await root.evaluate(isInSight)));
  await eventually(() => page.locator("#search").evaluate(isInSight), true);
});
