// Long names: the vectors that the C code passes too, and the places where the viewer shortens.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { eventually, ROOT, writeInput } from "./harness.mjs";
import { exported, names, shows, VIEWERS } from "./page.mjs";

const script = execFileSync("esbuild", [join(ROOT, "web", "short_name.ts")]);
const { shortName } = await import(`data:text/javascript;base64,${script.toString("base64")}`);
const measure = (text) => [...text].reduce((width, character) => width + (character >= "\u3000" ? 2 : 1), 0);

test("the vectors hold", () => {
  const lines = readFileSync(join(ROOT, "tests", "vectors", "short_names.tsv"), "utf8").split("\n");
  let name = "";
  const shown = lines.map((line) => {
    const room = line.split("\t")[1];
    return room ? `\t${room}\t${shortName(name, Number(room), measure)}` : (name = line);
  });
  assert.deepEqual(shown, lines);
});

test("huge names take linear time", () => {
  const shown = ["a<", "a::", "a(b).", ":/a/"].map((part) => shortName(`${part.repeat(100000)}f`, 3, measure));
  assert.deepEqual(shown, ["a<…", "…f", "…f", "…f"]);
});

for (const [kind, start] of VIEWERS) {
  test(`${kind}: a long name keeps its method everywhere, and grows with the window`, async (t) => {
    const name = `shop::Cache<${"std::string, ".repeat(20)}int>::put(int)`;
    const short = "shop::Cache<…>::put(int)";
    const { page } = await start(t, writeInput(t, "input", `${name} 1\n`));
    assert.ok(String(await exported(page, "svg")).includes(">shop::Cache&lt;…&gt;::put(int)</text>"));
    const drawn = [];
    await page.exposeFunction("record", (text) => drawn.push(text));
    await page.evaluate("CanvasRenderingContext2D.prototype.fillText = (text) => record(text), 0");
    await page.click("#flame", { position: { x: 100, y: 30 } });
    await eventually(() => drawn.includes(short), true);
    await shows(page, "#zoomed", `1 (100.0%) in ${short}`);
    await shows(page, "#selected", short);
    await page.click("#tab-functions");
    await names(page, "#functions", [short]);
    assert.equal(await page.getAttribute("#functions td.name", "title"), name);
    await page.setViewportSize({ width: 3000, height: 800 });
    await names(page, "#functions", [name]);
    await shows(page, "#selected", name);
  });
}
