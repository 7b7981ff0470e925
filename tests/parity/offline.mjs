// Runs the offline page's engine without a browser. It reads a job as JSON, and prints the replies for each scope.

import { readFileSync } from "node:fs";
import { OfflineBackend } from "../../web/offline/backend";

async function askAll(backend, scope, { width }) {
  const functions = await backend.ask("functions", scope);
  const callers = [];
  for (const row of functions.rows) callers.push(await backend.ask("callers", { ...scope, function_id: row.id }));
  const flame = await backend.ask("flame", { ...scope, width, invert: 0 });
  const inverted = await backend.ask("flame", { ...scope, width, invert: 1 });
  return { functions, callers, flame, inverted };
}

async function main() {
  const job = JSON.parse(readFileSync(0, "utf8"));
  const backend = new OfflineBackend(job.profile);
  const replies = [];
  for (const scope of job.scopes) replies.push(await askAll(backend, scope, job).catch((error) => ({ error: String(error) })));
  process.stdout.write(JSON.stringify(replies));
}

main();
