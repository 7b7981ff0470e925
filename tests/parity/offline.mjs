// Runs the offline page's engine without a browser. It reads a job as JSON, and prints the replies for each query.

import { readFileSync } from "node:fs";
import { OfflineBackend } from "../../web/offline/backend";

async function askAll(backend, query, { width }) {
  const functions = await backend.ask("functions", query);
  const callers = [];
  for (const row of functions.rows) callers.push(await backend.ask("callers", { ...query, function_id: row.id }));
  const flame = await backend.ask("flame", { ...query, width, invert: 0 });
  const inverted = await backend.ask("flame", { ...query, width, invert: 1 });
  return { functions, callers, flame, inverted };
}

async function main() {
  const job = JSON.parse(readFileSync(0, "utf8"));
  const backend = new OfflineBackend(job.profile);
  const replies = [];
  for (const query of job.queries) replies.push(await askAll(backend, query, job).catch((error) => ({ error: String(error) })));
  process.stdout.write(JSON.stringify(replies));
}

main();
