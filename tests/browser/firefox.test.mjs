// The main path of the account page and the consent page, in a stock Firefox.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client1, Transport1, puppeteer } from "../node/browser-tools.mjs";
import { hostMemory, listenForCallback } from "./app.mjs";
import { PAGE, PATIENCE_MS, SERVER, becomes, setting, works } from "./support.mjs";

test("sign in, issue, revoke, approve an app and sign out", async (t) => {
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: setting("FORGELINE_TEST_FIREFOX"), timeout: PATIENCE_MS });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  await page.setViewport({ width: 1120, height: 760 });
  /** @type {unknown[]} */
  const faults = [];
  page.on("pageerror", (fault) => faults.push(fault));
  /** @type {(selector: string) => Promise<string | null | undefined>} */
  const text = (selector) => page.evaluate((selector) => document.querySelector(selector)?.textContent, selector);
  /** @type {(selector: string) => Promise<void>} */
  const click = (selector) => page.locator(selector).click();
  /** @type {(label: string) => Promise<string>} */
  async function issue(label) {
    await click("#new-credential");
    await page.locator("#label").fill(label);
    await page.keyboard.press("Enter");
    await becomes(() => text("tbody bdi"), label);
    await click("#copy-secret");
    await becomes(() => text("#copy-secret"), "Copied");
    return (await text("#secret")) ?? "";
  }

  await page.goto(PAGE);
  await page.locator("#forgejo_token").fill(setting("OWNER_TOKEN"));
  await page.keyboard.press("Enter");
  const [kept, revoked] = [await issue("kept"), await issue("revoked")];
  await click("tbody button");
  await click("dialog[open] .actions:not(.settling) #confirm-yes");
  await becomes(() => text("tbody .badge"), "Revoked");
  assert.deepEqual([await works(kept), await works(revoked)], [true, false]);

  const authProvider = hostMemory("An editor", await listenForCallback(t), {});
  const transport = new Transport1(new URL(`${SERVER}/mcp`), { authProvider });
  await assert.rejects(new Client1({ name: "forgeline-tests", version: "1" }).connect(transport));
  await page.goto(String(authProvider.saved.authorizationUrl));
  await Promise.all([page.waitForNavigation(), click("#signed-in:not([hidden]) #answers:not(.settling) .primary")]);
  await transport.finishAuth(new URL(page.url()).searchParams.get("code") ?? "");

  await page.goto(PAGE);
  await becomes(() => text("#apps bdi"), "An editor");
  const folder = process.env.FORGELINE_TEST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/firefox.png`, fullPage: true });
  await click("#sign-out");
  await click("dialog[open] .actions:not(.settling) #confirm-yes");
  await becomes(() => works(kept), false);
  assert.deepEqual([await works(authProvider.saved.tokens.access_token), faults], [true, []]);
});
