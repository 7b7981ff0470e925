// What every browser test shares: the binary under test, Chromium, and pages that may not misbehave.
//
//     test("...", async (t) => {
//       const { page } = await view(t, writeInput(t, "a.folded", "main;work 3\n"));
//       await page.getByText("work").waitFor();
//     });
//
// All that a test starts ends with it. It fails if a page logs an error, throws, opens a dialog or asks
// another host for anything. The pages' policy forbids eval, so wait with eventually(), not waitForFunction().
// STACKMILL names the binary; the default is build/stackmill.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = resolve(process.env.STACKMILL ?? join(ROOT, "build", "stackmill"));
// Only a test that is going to fail waits this long.
const PATIENCE_MS = Number(process.env.STACKMILL_PATIENCE_MS ?? 30000);

let launched;
after(async () => (await launched)?.close());

function browser() {
  launched ??= chromium.launch({ executablePath: execFileSync("which", ["chromium"]).toString().trim() });
  return launched;
}

const cleanups = new WeakMap();

/** Runs `cleanup` when the test ends: the latest first, so that pages close before their server stops. */
function atEnd(t, cleanup) {
  if (!cleanups.has(t)) {
    cleanups.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of cleanups.get(t)) await each().catch((failure) => failures.push(failure));
      if (failures.length) throw failures[0];
    });
  }
  cleanups.get(t).unshift(cleanup);
}

/** A new empty folder. */
export function folder(t) {
  const path = mkdtempSync(join(tmpdir(), "stackmill-"));
  atEnd(t, async () => rmSync(path, { recursive: true }));
  return path;
}

/** The path of a new file that holds `text`. */
export function writeInput(t, name, text) {
  const path = join(folder(t), name);
  writeFileSync(path, text);
  return path;
}

/** The path of what a Python program writes to `out`. It can import from tests/support. */
export function generateInput(t, name, program) {
  const path = join(folder(t), name);
  const start = "import pathlib, sys; out = pathlib.Path(sys.argv[1])";
  execFileSync("python3", ["-B", "-c", `${start}\n${program}`, path], { cwd: join(ROOT, "tests", "support") });
  return path;
}

/** Runs a command that must succeed, and returns what it printed. */
export function stackmill(...args) {
  return execFileSync(BINARY, args, { encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
}

/** Starts `stackmill view`, and returns the address that it prints. */
export function serve(t, ...args) {
  return serveWith(t, process.env, "--no-open", ...args);
}

export async function serveWith(t, env, ...args) {
  const server = spawn(BINARY, ["view", ...args], { env });
  const closed = once(server, "close");
  let errors = "";
  server.stderr.on("data", (text) => (errors += text));
  atEnd(t, async () => {
    assert.ok(server.kill("SIGINT"), `view ended by itself: ${errors}`);
    assert.deepEqual(await closed, [0, null], `view did not stop cleanly: ${errors}`);
  });
  for await (const line of createInterface(server.stdout)) return line;
  await closed;
  assert.fail(`view printed no address: ${errors}`);
}

/**
 * Opens `url` in a browser profile of its own; `page.context().newPage()` is a second tab.
 * `allow` matches the console errors that the test expects, and `also` is one more address that it may open.
 * Other options are Playwright's, for a context.
 */
export async function open(t, url, { allow, also, ...options } = {}) {
  const context = await (await browser()).newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const home = url.startsWith("file:") ? url.split("#")[0] : `${new URL(url).origin}/`;
  const isForeign = (address) => !address.startsWith(home) && address !== also && !/^(blob|data):/.test(address);
  const faults = [];
  await context.route(
    (address) => isForeign(address.href),
    (route) => {
      faults.push(`request for ${route.request().url()}`);
      return route.abort();
    },
  );
  context.on("weberror", (thrown) => faults.push(`exception: ${thrown.error().stack}`));
  context.on("console", (message) => {
    if (message.type() === "error" && !allow?.test(message.text()))
      faults.push(`console: ${message.text()} (${message.location().url})`);
  });
  context.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  atEnd(t, async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** Opens `stackmill view ARGS`. */
export async function view(t, ...args) {
  const url = await serve(t, ...args);
  return { url, page: await open(t, url) };
}

/** Opens the file that `stackmill flame ARGS -o X.html` writes, with the network off. */
export async function offline(t, ...args) {
  const path = join(folder(t), "profile.html");
  stackmill("flame", ...args, "-o", path);
  const url = pathToFileURL(path).href;
  return { url, page: await open(t, url, { offline: true }) };
}

/** Waits until `read()` gives `expected`, or text that matches it if it is a regular expression. */
export async function eventually(read, expected) {
  const isPattern = expected instanceof RegExp;
  const holds = (value) => (isPattern ? expected.test(value) : isDeepStrictEqual(value, expected));
  const deadline = Date.now() + PATIENCE_MS;
  let value;
  while (!holds((value = await read())) && Date.now() < deadline) await pause(20);
  if (isPattern) assert.match(value, expected);
  else assert.deepEqual(value, expected);
}
