// Every scenario of the official conformance tool that needs neither its fixture tools nor sessions.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

import { credentials, endpoint } from "./server.mjs";

const LISTS = ["tools-list", "resources-list", "prompts-list"];
const HANDSHAKE = ["server-initialize", "ping", "logging-set-level"];
const SCENARIOS = {
  "2025-06-18": [...HANDSHAKE, ...LISTS],
  "2025-11-25": [...HANDSHAKE, ...LISTS, "dns-rebinding-protection"],
  "2026-07-28": [
    "server-stateless",
    ...LISTS,
    "caching",
    "http-header-validation",
    "sep-2164-resource-not-found",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
  ],
};

const tool = fileURLToPath(import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js"));
const baseline = fileURLToPath(import.meta.resolve("./baseline.yml"));

// The tool cannot send a header. This adds the tokens, and leaves all else as it came.
const proxy = createServer((incoming, outgoing) => {
  const headers = [...incoming.rawHeaders, ...Object.entries(credentials).flat()];
  const forwarded = request(endpoint, { method: incoming.method, headers }, (reply) => {
    reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.rawHeaders));
  });
  incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
after(() => proxy.close());
const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`${scenario} in ${revision}`, async () => {
      const options = [
        `--url=http://127.0.0.1:${port}/mcp`,
        `--spec-version=${revision}`,
        `--scenario=${scenario}`,
        `--expected-failures=${baseline}`,
      ];
      /** @type {[Error | null, string]} */
      const [error, report] = await new Promise((resolve) => {
        execFile(process.execPath, [tool, "server", ...options], (error, report) => resolve([error, report]));
      });
      assert.equal(error, null, `${error}\n${report}`);
      assert.match(report, /Passed: [1-9]/);
    });
  }
}
