// The official clients sign in, with a person at the browser. `tests/e2e/account/oauth/real_hosts.rs` starts the servers.

/** @import { Page } from "../node/browser-tools.mjs" */
import assert from "node:assert/strict";
import { X509Certificate, hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client1, Client2, Transport1, Transport2 } from "../node/browser-tools.mjs";
import { hostMemory, listenForCallback } from "./app.mjs";
import { PAGE, PHONE, SERVER, button, inspect, launchChromium, open, revoke, setting, works } from "./support.mjs";

const key = new X509Certificate(readFileSync(setting("NODE_EXTRA_CA_CERTS"))).publicKey.export({ type: "spki", format: "der" });
await launchChromium([`--ignore-certificate-errors-spki-list=${hash("sha256", key, "base64")}`]);

const ENDPOINT = new URL(`${SERVER}/mcp`);
const IDENTITY = { name: "forgeline-tests", version: "1" };
const PAUSE = { name: "pause_pipeline", arguments: { name: "soak", cause: "a test" } };

/** @typedef {ReturnType<typeof hostMemory>} Memory */

/** @type {(authProvider: Memory, revision?: string) => { connect: () => Promise<void>, finish: (reply: URLSearchParams) => Promise<void>, client: Client1 | Client2 }} */
function firstSdk(authProvider, revision) {
  const client = new Client1(IDENTITY);
  /** Has the client offer an older revision. @type {typeof fetch} */
  const offering = (url, init) => {
    const body = revision && typeof init?.body === "string" ? init.body.replace(/"protocolVersion":"[^"]*"/, `"protocolVersion":"${revision}"`) : init?.body;
    return fetch(url, { ...init, body });
  };
  const create = () => new Transport1(ENDPOINT, { authProvider, fetch: offering });
  let transport = create();
  return { client, connect: () => client.connect((transport = create())), finish: (reply) => transport.finishAuth(reply.get("code") ?? "") };
}

/** @type {typeof firstSdk} */
function secondSdk(authProvider) {
  const client = new Client2(IDENTITY, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const create = () => new Transport2(ENDPOINT, { authProvider });
  let transport = create();
  return { client, connect: () => client.connect((transport = create())), finish: (reply) => transport.finishAuth(reply) };
}

/** Opens what the host asked its user to open. @type {(page: Page, memory: Memory) => Promise<void>} */
async function follow(page, { saved }) {
  assert.ok(saved.authorizationUrl, "the host did not ask its user");
  await page.goto(String(saved.authorizationUrl));
  delete saved.authorizationUrl;
}

/** Presses a button of the consent page, and gives what the host gets back. @type {(page: Page, memory: Memory, choice: string) => Promise<URLSearchParams>} */
async function answer(page, memory, choice) {
  await button(page, choice).click();
  await page.waitForURL(`${memory.redirectUrl}?*`);
  const reply = new URL(page.url()).searchParams;
  assert.deepEqual([reply.get("state"), reply.get("iss")], [memory.saved.state, SERVER]);
  return reply;
}

const HOSTS = [
  { name: "SDK 1 <in 2025-06-18>", sdk: firstSdk, revision: "2025-06-18", authMethod: "client_secret_basic", device: PHONE },
  { name: "SDK 1", sdk: firstSdk },
  { name: "SDK 2", sdk: secondSdk, documentUrl: setting("DOCUMENT_URL") },
];

for (const [index, { name, sdk, revision, device, ...options }] of HOSTS.entries()) {
  test(`${name} signs in, steps up, refreshes and is revoked`, async (t) => {
    const origin = await listenForCallback(t);
    const page = await open(t, { ...device, colorScheme: index === 1 ? "dark" : "light" }, origin);
    const memory = hostMemory(name, origin, options);
    const { client, connect, finish } = sdk(memory, revision);
    t.after(() => client.close());
    const whoami = async () => JSON.stringify((await client.callTool({ name: "whoami", arguments: {} })).structuredContent);

    await assert.rejects(connect());
    assert.equal(memory.saved.client.client_id === setting("DOCUMENT_URL"), name === "SDK 2");
    await follow(page, memory);
    await page.getByLabel("GoCD token").fill(setting("OWNER_TOKEN"));
    if (device) await inspect(page, "consent-sign-in");
    await button(page, "Sign in").click();
    await page.getByRole("heading", { name: `Connect ${name}?` }).waitFor();
    assert.equal(await page.locator("#destination").innerText(), new URL(origin).host);
    await finish(await answer(page, memory, "Approve"));
    await connect();
    assert.match(await whoami(), /"admin"/);

    // Saying no to more leaves what it had.
    await assert.rejects(client.callTool(PAUSE));
    await follow(page, memory);
    assert.equal((await answer(page, memory, "Deny")).get("error"), "access_denied");
    assert.match(await whoami(), /"admin"/);
    await client.close();
    await connect();

    await assert.rejects(client.callTool(PAUSE));
    await follow(page, memory);
    assert.ok(await page.getByLabel("Read only").isChecked());
    await page.getByLabel("Read and act The app asks for this").check();
    await inspect(page, `consent-${index}`);
    await finish(await answer(page, memory, "Approve"));
    assert.ok(!(await client.callTool(PAUSE)).isError);

    const before = memory.saved.tokens.refresh_token;
    memory.saved.tokens.access_token = `fl_at_${"A".repeat(43)}`;
    assert.match(await whoami(), /"admin"/);
    assert.notEqual(memory.saved.tokens.refresh_token, before);

    await page.goto(PAGE);
    const row = page.locator("#apps li", { has: page.getByText(name, { exact: true }), hasText: "Read and act" });
    await row.getByText("last used").waitFor();
    await inspect(page, `apps-${index}`);
    await revoke(page, row);
    await row.waitFor({ state: "detached" });
    const token = memory.saved.tokens.access_token;
    assert.deepEqual([await works(token), await works(token)], [false, false]);
    await assert.rejects(whoami());
    await follow(page, memory);
    await button(page, "Approve").waitFor();
  });
}

test("an app that is not known gets a page that says so", async (t) => {
  const page = await open(t);
  await page.goto(`${SERVER}/authorize?client_id=unknown`);
  await page.getByText("This app is not registered here").waitFor();
  await inspect(page, "refusal");
});
