// Functions that share a name: whatever is clicked, the figures are that one's alone.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import test from "node:test";
import { eventually, view, writeInput } from "./harness.mjs";
import { boxIs, choose, clickBox, enter, exported, lists, names, shows, VIEWERS } from "./page.mjs";

const [CART, USER, LATER] = ["(anonymous) (cart.js)", "(anonymous) (user.js:3)", "(anonymous) (user.js:9)"];

function profile(t, weights = [50, 30, 15, 5]) {
  const at = (name, file, line) => ({ name, file: `/app/${file}`, line });
  const frames = [at("main", "main.js", 1), at("(anonymous)", "cart.js", 3), at("(anonymous)", "user.js", 3),
    at("(anonymous)", "user.js", 9), at("query", "db.js", 7)];
  const samples = [[0, 1], [0, 2, 4], [0, 3], [0, 1, 3]];
  const profiles = [{ type: "sampled", name: "run", unit: "none", startValue: 0, endValue: 100, samples, weights }];
  const $schema = "https://www.speedscope.app/file-format-schema.json";
  return writeInput(t, "run.json", JSON.stringify({ $schema, shared: { frames }, profiles }));
}

for (const [kind, start] of VIEWERS) {
  test(`${kind}: a box and a row each select their own function, also after a reload`, async (t) => {
    const { page } = await start(t, profile(t));
    await boxIs(page, 2, 70, `${USER} Total 30 30.0% Self 0 0.0%`);
    await clickBox(page, 2, 70);
    await shows(page, "#selected", USER);
    await shows(page, "#selected-figures", "Total 30 30.0% Self 0 0.0% /app/user.js:3");
    await names(page, "#callees", ["query"]);
    await page.click("#tab-functions");
    await choose(page, "#functions", LATER);
    await page.reload();
    await names(page, "#callers", ["main", CART]);
    assert.deepEqual(await page.locator("#functions [aria-current=true] button").allTextContents(), [LATER]);
    await choose(page, "#callers", CART);
    await shows(page, "#selected-figures", /^Total 55 /);
  });

  test(`${kind}: Focus and Hide take one of them, keep files and lines, and can be undone`, async (t) => {
    const { page } = await start(t, profile(t));
    await page.click("#tab-functions");
    await choose(page, "#functions", LATER);
    await page.click("#focus-selected");
    await lists(page, "#functions", [`20 100.0% | 20 100.0% | ${LATER}`, `0 0.0% | 5 25.0% | ${CART}`, "0 0.0% | 20 100.0% | main  main.js:1"]);
    await choose(page, "#functions", CART);
    await shows(page, "#selected-figures", /cart.js:3$/);
    await page.click("#hide-selected");
    await page.reload();
    await names(page, "#functions", [LATER, "main"]);
    await page.getByRole("button", { name: `Undo: Focus ${LATER}` }).click();
    await names(page, "#functions", ["main", "query", LATER, USER]);
    await shows(page, "#picked", `Hide ${CART} ×`);
  });

  test(`${kind}: a pattern takes them all, and folded stacks join them`, async (t) => {
    const { page } = await start(t, profile(t));
    await enter(page, "#hide", "query");
    await boxIs(page, 2, 70, /Self 30 /);
    assert.equal(String(await exported(page, "folded")), "main;(anonymous) 95\nmain;(anonymous);(anonymous) 5\n");
    await enter(page, "#hide", "(anonymous)");
    await boxIs(page, 1, 5, "main Total 100 100.0% Self 70 70.0%");
  });

  test(`${kind}: a name in the address selects its function, or lists those that have it`, async (t) => {
    const { page, url } = await start(t, profile(t));
    await page.goto(`${url}#selected=query`);
    await names(page, "#callers", [USER]);
    await page.goto(`${url}#selected=(anonymous)`);
    await names(page, "#functions", [CART, LATER, USER]);
    assert.equal(await page.isVisible("#details"), false);
  });
}

test("a culprit leads to the function that grew", async (t) => {
  const { page } = await view(t, "--diff", profile(t, [5000, 3000, 1500, 500]), profile(t, [5000, 3000, 9500, 500]));
  await page.locator("#culprits").getByRole("button", { name: LATER }).click();
  await shows(page, "#selected-figures", /Change \+8,000 .*user.js:9$/);
});

test("a span of the flame chart selects its own function", async (t) => {
  const node = (id, functionName, url, children) => ({ id, callFrame: { functionName, url, lineNumber: 0, columnNumber: 0, scriptId: `${id}` }, children });
  const nodes = [node(1, "(root)", "", [2, 3]), node(2, "", "a.js", []), node(3, "", "b.js", [])];
  const run = { nodes, startTime: 0, endTime: 400, samples: [2, 3, 3, 3], timeDeltas: [0, 100, 100, 100] };
  const { page } = await view(t, writeInput(t, "a.cpuprofile", JSON.stringify(run)));
  await page.click("#tab-chart");
  await page.waitForSelector("#panel-chart[aria-busy=false]");
  await page.click("#chart", { position: { x: 800, y: 50 } });
  await shows(page, "#selected", "(anonymous) (b.js)");
  await shows(page, "#selected-figures", /^Total 3 75.0% /);
});

test("source lines are those of the selected one", async (t) => {
  const code = writeInput(t, "b.c", "void init() {}\n");
  const input = writeInput(t, "callgrind.out", "events: Ir\nfl=a.c\nfn=init\n1 70\nfl=b.c\nfn=init\n1 30\n");
  const { page } = await view(t, input, "--source", dirname(code));
  await clickBox(page, 1, 90);
  await page.click("#show-source");
  await eventually(() => page.locator("#source th.name").allTextContents(), ["b.c"]);
  await lists(page, "#source", ["30 30.0% | 30 30.0% | 1 | void init() {}"]);
});
