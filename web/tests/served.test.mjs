// What only `stackmill view` has: source lines, comparisons, pprof export, and one server for several tabs.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { eventually, open, serve, serveWith, stackmill, view, writeInput } from "./harness.mjs";
import { boxIs, colourAt, enter, exported, lists, names, shows, STACKS } from "./page.mjs";

test("source lines have their cost", async (t) => {
  const code = writeInput(t, "a.c", "int work() {\n  return a<b>c;\n}\n");
  const profile = writeInput(t, "callgrind.out", "events: Ir\nfl=a.c\nfn=work\n1 10\n2 90\n");
  const { page } = await view(t, profile, "--source", dirname(code));
  await page.click("#tab-functions");
  await page.click("#functions tbody button");
  await page.click("#show-source");
  await lists(page, "#source", ["10 10.0% | 10 10.0% | 1 | int work() {", "90 90.0% | 90 90.0% | 2 | return a<b>c;", " |  | 3 | }"]);
});

test("a comparison names its culprit, and colours and lists the changes", async (t) => {
  const before = writeInput(t, "before", "main;query 2000\nmain;render 3000\nmain;log 1000\n");
  const after = writeInput(t, "after", "main;query 7000\nmain;render 2000\nmain;log 1000\n");
  const { page } = await view(t, "--diff", before, after);
  await shows(page, "#culprits li", /^\+5,000 .*query/);
  await boxIs(page, 2, 30, /^query Total 7,000 .* Before 2,000 Change \+5,000 \+250.0%$/);
  const [rise, fall] = [await colourAt(page, 2, 30), await colourAt(page, 2, 80)];
  assert.ok(rise[0] > rise[2] && fall[0] < fall[2], `${rise} is not orange, or ${fall} is not blue`);
  await page.click("#tab-functions");
  await shows(page, "#functions tbody tr", /^\+5,000 .* query/);
});

test("export saves pprof", async (t) => {
  const { page } = await view(t, writeInput(t, "input", STACKS));
  await enter(page, "#focus", "parse");
  await shows(page, "#zoomed", /^60 /);
  const saved = writeInput(t, "saved.pb.gz", await exported(page, "pprof"));
  assert.equal(stackmill("fold", saved), "main;parse 20\nmain;parse;read 40\n");
});

test("a bad pattern gets a reason, and the page recovers", async (t) => {
  const page = await open(t, await serve(t, writeInput(t, "input", STACKS)), { allow: /status of 400/ });
  await enter(page, "#focus", "(");
  await shows(page, "#panel-flame .error", /parenthesis/);
  await enter(page, "#focus", "draw");
  await boxIs(page, 2, 5, /^draw /);
});

test("two tabs keep their own views, and a link opens the same one", async (t) => {
  const { page } = await view(t, writeInput(t, "input", STACKS));
  await enter(page, "#focus", "draw");
  await page.click("#tab-functions");
  const other = await page.context().newPage();
  await other.goto(page.url());
  await names(other, "#functions", ["paint", "read", "draw", "main"]);
  await enter(other, "#focus", "parse");
  await page.click("#sort-function");
  await names(other, "#functions", ["read", "parse", "main"]);
  await names(page, "#functions", ["draw", "main", "paint", "read"]);
});

test("a slow answer does not freeze the page", async (t) => {
  const { page } = await view(t, writeInput(t, "input", STACKS));
  await page.route(/api\/flame.*invert=1/, () => {});
  await page.click("#invert");
  await page.waitForSelector("#panel-flame[aria-busy=true]");
  await page.click("#tab-functions");
  await shows(page, "#function-count", "1–5 of 5");
});

test("the file that the browser is given leads to the page", async (t) => {
  const opener = writeInput(t, "xdg-open", '#!/bin/sh\necho "$1" > "$0.log"\n');
  chmodSync(opener, 0o755);
  const url = await serveWith(t, { PATH: dirname(opener) }, writeInput(t, "input", STACKS));
  const given = () => (existsSync(`${opener}.log`) ? readFileSync(`${opener}.log`, "utf8") : "");
  await eventually(given, /\.html\n$/);
  const page = await open(t, url, { also: pathToFileURL(given().trim()).href });
  await page.goto(pathToFileURL(given().trim()).href, { waitUntil: "commit" });
  await page.waitForURL(url);
  await shows(page, "#zoomed", /^100 /);
});
