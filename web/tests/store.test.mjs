// A store in the viewer: the pickers, the chart of cost over time, and choices that have nothing to show.
import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { eventually, folder, open, serve, stackmill, view, writeInput } from "./harness.mjs";
import { boxIs, enter, exported, idle, shows } from "./page.mjs";

const START = 1700002800;
const HOUR = 3600;

function push(t, store, service, time, stacks, ...labels) {
  const options = labels.flatMap((label) => ["--label", label]);
  stackmill("push", "--store", store, "--service", service, "--time", `@${time}`, ...options, writeInput(t, "input", stacks));
}

/** Five profiles an hour apart, which cost 1, 2, 4, 8 and 16, so that a total tells which were chosen. */
function shop(t) {
  const store = join(folder(t), "store");
  for (let i = 0; i < 5; i++) {
    push(t, store, "shop", START + i * HOUR, `main;query ${2 ** i}\n`, `host=<b>${i}`, `version=${i < 2 ? 1 : 2}`);
  }
  push(t, store, "blog", START, "main;post 700\n");
  return store;
}

async function totalIs(page, total) {
  await shows(page, "[data-choice=ready] #zoomed", `${total} (100.0%)`);
  await idle(page);
}

async function drag(page, from, to) {
  await idle(page);
  const { x, y, width } = await page.locator("#history").boundingBox();
  await page.mouse.move(x + from * width, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 50, { steps: 3 });
  await page.mouse.up();
}

test("the pickers choose a service and labels, which a link keeps", async (t) => {
  const { page } = await view(t, "--store", shop(t));
  await totalIs(page, 31);
  await page.click("#labels");
  await page.click("#labels-list .choice[title='2']");
  await totalIs(page, 28);
  await page.click("#labels");
  await page.keyboard.type("B>3");
  await eventually(() => page.locator("#labels-list .choice").allTextContents(), ["<b>31"]);
  await page.click("[aria-label='host!=<b>3']");
  await totalIs(page, 20);
  assert.equal(String(await exported(page, "folded")), "main;query 20\n");
  await page.reload();
  await totalIs(page, 20);
  await page.click(".chip:text('version=2')");
  await totalIs(page, 23);
  await page.press("#service", "Enter");
  await page.waitForSelector("#service-list .choice");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await totalIs(page, 700);
  await page.goBack();
  await totalIs(page, 23);
});

test("a drag or the keys choose a range, and the chart zooms", async (t) => {
  const page = await open(t, await serve(t, "--store", shop(t)), { timezoneId: "Asia/Kolkata" });
  await totalIs(page, 31);
  await shows(page, "#time-range", /^15 Nov 2023 04:30 to 08:3/);
  await drag(page, 0.2, 0.6);
  await totalIs(page, 6);
  await drag(page, 0.4, 0.65);
  await totalIs(page, 12);
  await page.press("#history", "0");
  await totalIs(page, 31);
  await page.press("#history", "+");
  await totalIs(page, 12);
  await page.press("#history", "ArrowLeft");
  await totalIs(page, 6);
  await page.press("#history", "Enter");
  await page.waitForSelector("#history-in:disabled");
  await drag(page, 0.5, 0.95);
  await totalIs(page, 4);
  await page.click("#history-out");
  await idle(page);
  await page.press("#history", "0");
  await totalIs(page, 15);
  await page.click("#last-all");
  await totalIs(page, 31);
});

test("two labels, or a range and the one before it, are compared per profile", async (t) => {
  const { page } = await view(t, "--store", shop(t), "--before", "version=1", "--after", "host=<b>4");
  await shows(page, "#culprits li", /^\+14.5 .*query/);
  await enter(page, "#after", "host=<b>3");
  await shows(page, "#culprits h2", /1.5 → 8,/);
  await page.fill("#after", "");
  await totalIs(page, 31);
  await drag(page, 0.4, 0.9);
  await totalIs(page, 12);
  await page.click("#compare-previous");
  await boxIs(page, 2, 30, /^query Total 6 .* Before 1.5 /);
});

test("with nothing to show the page says why, shows no figures, and recovers", async (t) => {
  const store = join(folder(t), "store");
  stackmill("store", "init", "--store", store);
  const page = await open(t, await serve(t, "--store", store), { allow: /status of [45]00/ });
  await shows(page, "#choice-message", /no profiles yet/);
  push(t, store, "shop", START, "main 5\n");
  await page.click("#refresh");
  await totalIs(page, 5);
  await page.click("#last-1h");
  await shows(page, "#choice-message", /no profile of 'shop'/);
  assert.equal(await page.isVisible("#flame"), false);
  push(t, store, "shop", Math.floor(Date.now() / 1000) - 60, "main 3\n");
  await page.click("#refresh");
  await totalIs(page, 3);
  renameSync(store, `${store}-away`);
  await page.click("#refresh");
  await page.waitForSelector("[data-choice=failed] #choice-message");
  await page.waitForSelector("#history", { state: "hidden" });
  assert.deepEqual([await page.isVisible("#flame"), await page.isVisible("#metric")], [false, false]);
  renameSync(`${store}-away`, store);
  await page.click("#refresh");
  await totalIs(page, 3);
});

test("the menu switches between the metrics of different profilers", async (t) => {
  const store = shop(t);
  push(t, store, "shop", START + HOUR, JSON.stringify({ "main()": { ct: 1, wt: 900 } }), "version=1");
  const { page } = await view(t, "--store", store);
  await totalIs(page, "≈ 900 µs");
  assert.deepEqual(await page.locator("#metric option").evaluateAll((all) => all.map(({ value }) => value)), ["wt", "calls", "samples"]);
  await page.selectOption("#metric", "samples");
  await totalIs(page, 31);
  await page.click("#labels");
  await page.click("#labels-list .choice[title='1']");
  await totalIs(page, 3);
  await page.reload();
  await totalIs(page, 3);
});
