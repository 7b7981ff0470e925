// Patterns, units and caveats mean in both pages what they mean to the command.
import assert from "node:assert/strict";
import test from "node:test";
import { eventually, generateInput, open, stackmill, writeInput } from "./harness.mjs";
import { boxIs, choose, enter, lists, names, RUN, shows, VIEWERS } from "./page.mjs";

const SPELLINGS = String.raw`
from pprof_files import Builder
b = Builder()
for name, link_name in [("Shop\\Cart->add", ""), ("_ZN4shop3payEi", ""), ("ship", "_ZN4post4sendEv"), ("größe", ""),
                        ("{main}", ""), ("at[]", ""), ("c++x", ""), ("😀", ""), ("a-b c", "")]:
    b.sample([b.location((b.function(name, link_name), 0))], [1])
out.write_bytes(b.encode())`;

const PATTERNS = [
  ["Shop\\Cart->add", "Shop\\Cart->add"],
  ["shop::pay(int)", "shop::pay(int)"],
  ["^_ZN4shop", "shop::pay(int)"],
  ["post::send", "ship"],
  ["(?i)^SHOP", "Shop\\Cart->add", "shop::pay(int)"],
  ["(?i)GRÖ", "größe"],
  ["^\\w{5}$", "größe"],
  ["ße\\b|\\bx", "c++x", "größe"],
  ["^.$", "😀"],
  ["^{main}$", "{main}"],
  ["at[]", "at[]"],
  ["c++x", "c++x"],
  ["^a\\-[\\w\\ ]+$", "a-b c"],
];

const UNITS = ["nanoseconds", "us", "milliseconds", "seconds", "minutes", "hours", "bytes", "kilobytes", "MB", "gigabyte", "count", "widgets"];
const AMOUNTS = `
from pprof_files import Builder
units = ${JSON.stringify(UNITS)}
b = Builder(*((f"m{i}", unit) for i, unit in enumerate(units)))
for value in 1, 7, 999, 1000, 1005, 1023, 1024, 1536, 9995, 99950, 999499, 999500, 1048064, 123456789, -2500:
    b.sample([f"f{value}"], [value] * len(units))
out.write_bytes(b.encode())`;

for (const [kind, start] of VIEWERS) {
  test(`${kind}: a pattern is a regular expression or plain text, in any spelling`, async (t) => {
    const { page } = await start(t, generateInput(t, "a.pb", SPELLINGS));
    await page.click("#tab-functions");
    for (const [pattern, ...expected] of PATTERNS) {
      await enter(page, "#focus", "nothing");
      await names(page, "#functions", []);
      await enter(page, "#focus", pattern);
      await names(page, "#functions", expected);
    }
  });

  test(`${kind}: a pattern that matches nothing gets a warning, and a broken one a reason`, async (t) => {
    const { url } = await start(t, writeInput(t, "input", RUN));
    const page = await open(t, `${url}#tab=functions`, { allow: /status of 400/ });
    await enter(page, "#hide", "absent");
    await shows(page, ".notices .warning", /^Warning --hide 'absent' matches no function/);
    await names(page, "#functions", ["slow", "big", "main()"]);
    assert.equal(await page.isVisible(".estimated"), false);
    await enter(page, "#hide", "(absent");
    await shows(page, "#panel-functions .error", /regular expression/);
    await enter(page, "#hide", "big");
    await names(page, "#functions", ["slow", "main()"]);
    assert.equal(await page.locator(".warning:visible, .error:visible").count(), 0);
  });

  test(`${kind}: only the figures that are estimates are marked`, async (t) => {
    const { page } = await start(t, writeInput(t, "input", RUN));
    await shows(page, "#zoomed", /^≈ 10.0 ms/);
    await page.click("#tab-functions");
    await choose(page, "#functions", "slow");
    await lists(page, "#callers", ["8.00 ms 80.0% | 3 | main()"]);
    assert.equal(await page.locator(".estimated:visible").count(), 0);
    await page.click("#focus-selected");
    await lists(page, "#callers", ["≈ 8.00 ms 100.0% | 3 | main()"]);
    await shows(page, "#functions tbody tr", /^≈ 8.00 ms /);
    await page.waitForSelector("#panel-functions .estimated");
  });

  test(`${kind}: inputs that lack the metric are left out, and counted`, async (t) => {
    const brief = JSON.stringify({ "main()": { ct: 1, wt: 500 }, "main()==>big": { ct: 20, wt: 500 } });
    const { page } = await start(t, writeInput(t, "full", RUN), writeInput(t, "brief", brief));
    await boxIs(page, 2, 90, /^big Total ≈ 2.00 ms .* Calls 27$/);
    assert.equal(await page.isVisible(".warning"), false);
    await page.selectOption("#metric", "mu");
    await shows(page, ".warning", /^Warning 1 of 2 inputs left out.*brief$/);
    await boxIs(page, 2, 5, /^big Total ≈ 3.00 KiB .* Calls 7$/);
  });

  test(`${kind}: a reader's note is shown`, async (t) => {
    const { page } = await start(t, writeInput(t, "perf.txt", "web 7 1.000000: 1 cycles:\n\t10 serve (/a)\n\n".repeat(2).slice(0, -1)));
    await shows(page, "#panel-flame .note", /^Note .*perf.txt: no blank line follows/);
  });

  test(`${kind}: amounts in any unit read as in top`, async (t) => {
    const input = generateInput(t, "a.pb", AMOUNTS);
    const { page } = await start(t, input);
    await page.click("#tab-functions");
    const selves = () => page.locator("#functions td:first-child").evaluateAll((cells) => cells.map((cell) => cell.firstChild.textContent));
    for (const metric of UNITS.map((_, i) => `m${i}`)) {
      const lines = stackmill("top", "-m", metric, input).split("\n").filter((line) => / f-?\d+$/.test(line));
      assert.equal(lines.length, 15);
      await page.selectOption("#metric", metric);
      await eventually(selves, lines.map((line) => line.trim().split("  ")[0]));
    }
  });
}
