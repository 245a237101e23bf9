// Usage: FLEETLINE_BINARY=bin/fleetline node --test interop.js

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

// The other scenarios need the conformance suite's own sample tools.
const SCENARIOS = ["server-initialize", "ping", "tools-list", "caching", "http-header-validation", "dns-rebinding-protection"];

const binary = path.resolve(process.env.FLEETLINE_BINARY ?? "bin/fleetline");
const scratch = mkdtempSync(path.join(tmpdir(), "fleetline-mcp-"));
const dataDir = path.join(scratch, "data");

/** @type {import("node:child_process").ChildProcess} */
let instance;
/** @type {{url: string, key: string}} */
let connection;

before(async () => {
  chmodSync(scratch, 0o755); // Under root, PostgreSQL runs as another user.
  const env = { ...process.env, FLEETLINE_DATABASE_URL: "" };
  instance = spawn(binary, ["up", "--no-demo", "--data-dir", dataDir, "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "ignore", "inherit"] });
  const file = path.join(dataDir, "connection.json");
  while (!existsSync(file)) {
    assert.equal(instance.exitCode, null, "fleetline up ended");
    await sleep(100);
  }
  connection = JSON.parse(readFileSync(file, "utf8"));
});

after(async () => {
  if (instance.kill()) await once(instance, "exit");
  rmSync(scratch, { recursive: true });
});

const transports = {
  stdio: () => new StdioClientTransport({ command: binary, args: ["mcp", "--roles", "read,write,fly", "--data-dir", dataDir] }),
  http: () =>
    new StreamableHTTPClientTransport(new URL("/mcp", connection.url), {
      requestInit: { headers: { Authorization: `Bearer ${connection.key}` } },
    }),
};

for (const [name, transport] of Object.entries(transports)) {
  test(`the TypeScript client remembers and recalls over ${name}`, async (t) => {
    const client = new Client({ name: "interop", version: "1" });
    await client.connect(transport());
    t.after(() => client.close());

    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name).sort(), ["commit_route", "file_track", "get_receipt", "get_route", "plan_route", "recall", "remember", "update_route"]);

    const claim = { kind: "fact", text: `The ${name} gateway listens on 8080.`, subject: `${name} gateway`, predicate: "port", value: 8080 };
    const written = await client.callTool({ name: "remember", arguments: { action: "record", idempotency_key: name, ...claim } });
    assert.equal(written.structuredContent.data.receipt.committed, true);

    const found = await client.callTool({ name: "recall", arguments: { action: "search", kind: "claim", query: `${name} gateway port` } });
    assert.equal(found.structuredContent.data.hits[0].claim.id, written.structuredContent.data.claim.id);
    assert.ok(found.content[0].text.includes(claim.text));

    const refused = await client.callTool({ name: "recall", arguments: { action: "search" } });
    assert.ok(refused.isError && refused.content[0].text.includes("query"));
  });
}

/**
 * Starts a loopback proxy that adds the key, for which the suite has no option. It leaves Host and Origin as they come.
 * @returns {Promise<http.Server>}
 */
async function startProxy() {
  const proxy = http.createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${connection.key}` };
    const forwarded = http.request(new URL("/mcp", connection.url), { method: request.method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    request.pipe(forwarded).on("error", () => response.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

for (const scenario of SCENARIOS) {
  test(`conformance: ${scenario}`, async (t) => {
    const proxy = await startProxy();
    t.after(() => proxy.close());
    const suite = path.join(import.meta.dirname, "node_modules/.bin/conformance");
    const options = ["server", "--url", `http://127.0.0.1:${proxy.address().port}/mcp`, "--scenario", scenario];
    const { stdout } = await promisify(execFile)(process.execPath, [suite, ...options], { cwd: scratch }).catch((failure) =>
      assert.fail(failure.stdout + failure.stderr),
    );
    const [summary] = stdout.match(/Passed: [1-9]\d*\/\d+, 0 failed.*/) ?? assert.fail(stdout);
    t.diagnostic(summary);
  });
}
