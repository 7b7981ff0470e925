// What is particular to the file that `flame -o X.html` writes.
import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { offline, ROOT, stackmill, writeInput } from "./harness.mjs";
import { boxIs, enter, exported, lists, shows, STACKS } from "./page.mjs";

test("a whole profile has no note, and the page asks for nothing but itself", async (t) => {
  const { page, url } = await offline(t, writeInput(t, "input", STACKS));
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.reload();
  await shows(page, "#zoomed", /^100 /);
  assert.deepEqual(requests, [url]);
  assert.equal(await page.isVisible(".left-out:visible"), false);
});

test("a pruned file says so, and its table stays exact until it is reshaped", async (t) => {
  const narrow = Array.from({ length: 60000 }, (_, i) => `main;a${i % 3};b${i % 200};c${Math.floor(i / 200)} 1\n`);
  const { page } = await offline(t, writeInput(t, "input", narrow.join("")));
  await shows(page, ".left-out:visible", /60000 frames/);
  await page.click("#tab-functions");
  await shows(page, "#function-count", /of 504$/);
  await page.fill("#search", "c299");
  await lists(page, "#functions", ["200 0.33% | 200 0.33% | c299"]);
  assert.equal(await page.isVisible(".estimated:visible"), false);
  await enter(page, "#hide", "^b");
  await page.waitForSelector(".estimated:visible");
  await page.click("#tab-flame");
  await boxIs(page, 3, 5, /^\[left out\] Total ≈ 20,000 /);
});

test("a real profile, reshaped in the page, folds as the command does", async (t) => {
  const input = join(ROOT, "examples", "invoices.xt.zst");
  const { page } = await offline(t, input);
  await enter(page, "#focus", "->");
  await enter(page, "#hide", "^[a-m]");
  const lines = (text) => String(text).split("\n").sort();
  const expected = lines(stackmill("fold", input, "--focus", "->", "--hide", "^[a-m]"));
  assert.ok(expected.length > 5);
  assert.deepEqual(lines(await exported(page, "folded")), expected);
});

test("there are no source lines to offer", async (t) => {
  const { page } = await offline(t, writeInput(t, "input", STACKS));
  await page.click("#tab-functions");
  await page.click("#functions tbody button");
  await page.keyboard.press("s");
  assert.equal(await page.isVisible("#panel-callers"), true);
  assert.equal(await page.isVisible("#show-source"), false);
});
