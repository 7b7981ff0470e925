// Serves chdb, a current ClickHouse as a library, on a loopback port, with as much of ClickHouse's HTTP
// interface as stackmill uses. Its first line of output is its URL.
//
//     node server.cjs FOLDER
//
// A password such as "limit=1&final=1" is taken for the settings of its account.
// The cluster "fleet" has one shard, this server, since chdb takes no connections from others.
"use strict";

const { Session } = require("chdb");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { buffer } = require("node:stream/consumers");
const { gunzipSync } = require("node:zlib");

const folder = path.resolve(process.argv[2]);
const NOT_SETTING = /^query$|^wait_end_of_query$|_structure$/;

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
function withRows(insert, rows) {
  const file = path.join(folder, "rows");
  fs.writeFileSync(file, rows);
  return insert.replace(/FORMAT \w+\s*$/, (format) => `FROM INFILE '${file}' ${format}`);
}

// The parts of a multipart/form-data body, each as [name, content].
function partsOf(body, boundary) {
  return `\r\n${body.toString("latin1")}`.split(`\r\n--${boundary}`).slice(1, -1).map((part) => [
    part.match(/ name="(\w+)"/)[1],
    Buffer.from(part.slice(part.indexOf("\r\n\r\n") + 4), "latin1"),
  ]);
}

function accountSettings(request) {
  const login = Buffer.from(request.headers.authorization?.split(" ")[1] ?? "", "base64").toString();
  return new URLSearchParams(login.slice(login.indexOf(":") + 1));
}

function set(session, assignments) {
  if (assignments.length) session.query(`SET ${assignments.join(", ")}`);
}

// Tables that come with a statement are temporary ones while it runs.
async function execute(session, parameters, body, boundary) {
  const settings = [...parameters].filter(([name, value]) => !NOT_SETTING.test(name) && value !== "RowBinary");
  const parts = boundary ? partsOf(body, boundary) : [["query", body]];
  const tables = parts.filter(([name]) => name !== "query");
  const text = Buffer.concat(parts.filter(([name]) => name === "query").map(([, content]) => content));
  try {
    for (const [name, rows] of tables) {
      session.query(`CREATE TEMPORARY TABLE ${name} (${parameters.get(`${name}_structure`)})`);
      if (rows.length) session.query(withRows(`INSERT INTO ${name} FORMAT RowBinary`, rows));
    }
    set(session, settings.map(([name, value]) => `${name} = '${value.replaceAll("'", "''")}'`));
    const statement = parameters.has("query") ? withRows(parameters.get("query"), body) : textOf(text);
    return (await session.queryAsync(statement, { format: "TabSeparated" })).bytes();
  } finally {
    set(session, settings.map(([name]) => `${name} = DEFAULT`));
    for (const [name] of tables) session.query(`DROP TEMPORARY TABLE IF EXISTS ${name}`);
  }
}

async function answer(session, request, response) {
  try {
    const sent = await buffer(request);
    const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    const boundary = request.headers["content-type"]?.match(/boundary=(.+)/)?.[1];
    const parameters = new Map([...accountSettings(request), ...new URL(request.url, "http://localhost").searchParams]);
    response.end(await execute(session, parameters, body, boundary));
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
