// Serves chdb, a current ClickHouse as a library, on a loopback port, with as much of ClickHouse's HTTP
// interface as stackmill uses. Its first line of output is its URL.
//
//     node server.cjs FOLDER
//
// The cluster "fleet" has one shard, this server, since chdb takes no connections from others.
"use strict";

const { Session } = require("chdb");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { buffer } = require("node:stream/consumers");
const { gunzipSync } = require("node:zlib");

const folder = path.resolve(process.argv[2]);
const NOT_SETTINGS = ["query", "wait_end_of_query"];

// A shard at the server's own address and tcp_port is read without a connection.
function openSession(port) {
  const config = path.join(folder, "config.xml");
  const shard = `<shard><replica><host>127.0.0.1</host><port>${port}</port></replica></shard>`;
  fs.writeFileSync(config, `<clickhouse><tcp_port>${port}</tcp_port>
    <remote_servers><fleet>${shard}</fleet></remote_servers></clickhouse>`);
  return new Session(path.join(folder, "data"), { connectionArgs: [`--config-file=${config}`] });
}

// chdb takes a string, but a literal may hold any bytes.
function textOf(bytes) {
  return bytes.toString("latin1").replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

// Nor does it take binary rows, except from a file.
function statementOf(query, body) {
  if (query === null) return textOf(body);
  const rows = path.join(folder, "rows");
  fs.writeFileSync(rows, body);
  return query.replace(/FORMAT \w+\s*$/, (format) => `FROM INFILE '${rows}' ${format}`);
}

async function execute(session, parameters, body) {
  const settings = [...parameters].filter(([name]) => !NOT_SETTINGS.includes(name));
  try {
    for (const [name, value] of settings) session.query(`SET ${name} = '${value}'`);
    const result = await session.queryAsync(statementOf(parameters.get("query"), body), { format: "TabSeparated" });
    return result.bytes();
  } finally {
    for (const [name] of settings) session.query(`SET ${name} = DEFAULT`);
  }
}

async function answer(session, request, response) {
  try {
    const sent = await buffer(request);
    const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    response.end(await execute(session, new URL(request.url, "http://localhost").searchParams, body));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}

const server = http.createServer().listen(0, "127.0.0.1", () => {
  const { port } = server.address();
  const session = openSession(port);
  // Settings belong to the session, so requests take turns.
  let turn = Promise.resolve();
  server.on("request", (request, response) => {
    turn = turn.then(() => answer(session, request, response));
  });
  console.error(`ClickHouse ${session.query("SELECT version()", "TabSeparated").trim()}`);
  console.log(`http://127.0.0.1:${port}`);
});
