// The views of events: the timeline, the filters, the flame chart, memory and the event table.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, generateInput, open, serve, view, writeInput } from "./harness.mjs";

const CALLS = [
  ["main", 0, 1000, 1],
  ["<script>", 100, 400, 1],
  ["save", 600, 200, 1],
  ["work", 700, 100, 2],
];

function trace(t, calls = CALLS) {
  const events = calls.map(([name, ts, dur, tid]) => ({ ph: "X", name, ts, dur, pid: 1, tid }));
  return writeInput(t, "trace.json", JSON.stringify(events));
}

const leaves = (page) => () => page.locator("#event-table td.name").allTextContents();
const text = (page, selector) => () => page.textContent(selector);

/** Moves the pointer to a share of a canvas's width, `y` pixels from its top. */
async function point(page, selector, share, y) {
  const box = await page.locator(selector).boundingBox();
  await page.mouse.move(box.x + share * box.width, box.y + y);
}

test("a range on the timeline filters the rest, by pointer and by key", async (t) => {
  const { page } = await view(t, trace(t));
  await page.click("#tab-events");
  await eventually(leaves(page), ["main", "<script>", "save", "work"]);
  await page.waitForSelector('#panel-timeline[aria-busy="false"] #timeline');
  await point(page, "#timeline", 0.55, 30);
  await page.mouse.down();
  await point(page, "#timeline", 0.65, 30);
  await page.mouse.up();
  await eventually(leaves(page), ["save"]);
  await page.goBack();
  await eventually(text(page, "#range"), "");
  await page.press("#timeline", "+");
  await eventually(text(page, "#range"), "250 µs to 750 µs (500 µs)");
  await page.press("#timeline", "ArrowLeft");
  await eventually(leaves(page), ["save"]);
  await page.click("#range-clear");
  await eventually(text(page, "#event-count"), "1 to 4 of 4");
});

test("a mistake in a filter is pointed at, and a thread joins the filter", async (t) => {
  const page = await open(t, await serve(t, trace(t)), { allow: /status of 400/ });
  await page.click("#tab-events");
  await page.fill("#where", "ts > 0 && duratin > 1");
  await page.press("#where", "Enter");
  await eventually(text(page, "#where-error"), /\n {2}ts > 0 && duratin > 1\n {12}\^/);
  await page.fill("#where", "depth == 1 || tid == 2");
  await page.press("#where", "Enter");
  await eventually(leaves(page), ["<script>", "save", "work"]);
  assert.ok(await page.isHidden("#where-error"));
  await page.selectOption('select[aria-label="thread"]', { index: 2 });
  await eventually(leaves(page), ["work"]);
  await page.selectOption('select[aria-label="thread"]', { index: 1 });
  await eventually(leaves(page), ["<script>", "save"]);
});

test("a label filters", async (t) => {
  const sample = (comm, time, leaf) => `${comm} 7 ${time}: 1 cycles:\n\t10 ${leaf} (/a)\n\n`;
  const { page } = await view(t, writeInput(t, "perf.txt", sample("web", "1.000000", "serve") + sample('c"ron', "2.000000", "sweep")));
  await page.click("#tab-events");
  await page.selectOption('select[aria-label="thread"]', { label: 'c"ron' });
  await eventually(leaves(page), ["sweep"]);
});

test("the flame chart is in order of time, and zooms", async (t) => {
  const { page } = await view(t, trace(t));
  await page.click("#tab-chart");
  const nameAt = (share) => async () => {
    await point(page, "#chart", share, 68);
    return page.locator("#tooltip:visible strong").allTextContents();
  };
  await eventually(nameAt(0.3), ["<script>"]);
  await eventually(nameAt(0.7), ["save"]);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await eventually(text(page, "#range"), "600 µs to 800 µs (200 µs)");
  await eventually(nameAt(0.05), ["save"]);
});

test("the event table sorts and turns its pages", async (t) => {
  const { page } = await view(t, trace(t, Array.from({ length: 102 }, (_, i) => [`f${i}`, 200 * i, i + 1, 1])));
  await page.click("#tab-events");
  await page.getByRole("button", { name: "duration" }).click();
  await eventually(async () => (await leaves(page)())[0], "f101");
  await page.getByRole("button", { name: "Next" }).click();
  await eventually(leaves(page), ["f1", "f0"]);
  assert.equal(await page.textContent("#event-count"), "101 to 102 of 102");
});

const HEAP = `
from gprofng_experiment import FREE, MALLOC, Experiment
e = Experiment()
for ts, event in enumerate([(MALLOC, 100, 16), (MALLOC, 7, 32), (FREE, 0, 16), (MALLOC, 60, 48)]):
    e.add("heaptrace", 1000 * ts, "main;malloc", *event, 0)
e.write(out)`;

test("memory shows the peak of what the filter keeps", async (t) => {
  const { page } = await view(t, generateInput(t, "heap.er", HEAP));
  await page.click("#tab-memory");
  await eventually(text(page, "#peak"), /^Peak 107 B at 1\.0* µs$/);
  await page.fill("#where", "size < 99");
  await page.press("#where", "Enter");
  await eventually(text(page, "#peak"), /^Peak 67 B at 3\.0* µs$/);
});
