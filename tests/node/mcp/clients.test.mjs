// Both official TypeScript clients make every read. Each checks an answer against the tool's output schema.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";

import * as second from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { READS } from "./reads.mjs";
import { credentials, endpoint } from "./server.mjs";

const identity = { name: "forgeline-tests", version: "1" };
const options = { requestInit: { headers: credentials } };

const withHandshake = new Client(identity);
await withHandshake.connect(new StreamableHTTPClientTransport(endpoint, options));
const withDiscovery = new second.Client(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
await withDiscovery.connect(new second.StreamableHTTPClientTransport(endpoint, options));

for (const [title, client] of Object.entries({ "SDK 1": withHandshake, "SDK 2 in 2026-07-28": withDiscovery })) {
  describe(title, async () => {
    after(() => client.close());
    // Listing is also what gives the client its schemas.
    const { tools } = await client.listTools();

    test("every read has an output schema, and a call here", () => {
      const reads = tools.filter((tool) => tool.annotations?.readOnlyHint && tool.outputSchema);
      assert.deepEqual(reads.map((tool) => tool.name).sort(), Object.keys(READS).sort());
    });

    for (const [name, calls] of Object.entries(READS)) {
      for (const given of calls) {
        test(`${name} ${JSON.stringify(given)}`, async () => {
          const { isError, content, structuredContent } = await client.callTool({ name, arguments: given });
          assert(!isError, JSON.stringify(content));
          // Parsed, since JavaScript writes the number 1.0 as 1.
          const blocks = /** @type {{ type: string, text: string }[]} */ (content);
          const parsed = blocks.map(({ type, text }) => ({ type, json: JSON.parse(text) }));
          assert.deepEqual(parsed, [{ type: "text", json: structuredContent }]);
        });
      }
    }

    test("a failure is a result with text alone", async () => {
      const result = await client.callTool({ name: "get_pipeline_status", arguments: { name: "shop-biuld" } });
      assert(result.isError && result.structuredContent === undefined);
      assert.match(JSON.stringify(result.content), /shop-build/);
    });

    test("every resource can be read", async () => {
      const { resources } = await client.listResources();
      const { resourceTemplates } = await client.listResourceTemplates();
      const filled = resourceTemplates.map(({ uriTemplate }) => uriTemplate.replace("{name}", "shop-build"));
      const uris = [...resources.map(({ uri }) => uri), ...filled];
      assert.notEqual(uris.length, 0);
      for (const uri of uris) {
        const [content] = (await client.readResource({ uri })).contents;
        assert(content && "text" in content && JSON.parse(content.text), uri);
      }
    });
  });
}
