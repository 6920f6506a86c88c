// What the browser tests share. `tests/e2e/account/browser.rs` starts the servers and sets the variables.

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Locator, Page } from "../node/browser-tools.mjs" */
import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { axe, chromium } from "../node/browser-tools.mjs";

/** It bounds a hang, and measures nothing. */
const PATIENCE_MS = 120_000;

/** @type {(name: string) => string} */
export const setting = (name) => process.env[name] ?? assert.fail(`${name} is not set; run these tests through cargo`);
export const SERVER = setting("SERVER_URL");
export const PAGE = `${SERVER}/account`;

const browser = await chromium.launch({ executablePath: setting("CHROMIUM"), timeout: PATIENCE_MS });
after(() => browser.close());

/**
 * Opens the page in a new browser profile. The test fails on any script error, policy violation,
 * native dialog, or request to another origin or with a secret in its address.
 * @type {(test: TestContext, options?: BrowserContextOptions) => Promise<Page>}
 */
export async function open(test, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1120, height: 760 },
    locale: "en-GB",
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const faults = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  context.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  context.on("request", (sent) => (!sent.url().startsWith(`${SERVER}/`) || sent.url().includes("fl_ro_")) && faults.push(sent.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(PAGE);
  return page;
}

/** @type {(scope: Page | Locator, name: string) => Locator} */
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** @type {(page: Page, label: string) => Locator} */
export const rowOf = (page, label) => page.locator("tbody tr").filter({ has: page.getByText(label, { exact: true }) });

/** @type {(page: Page, token?: string) => Promise<Page>} */
export async function signIn(page, token = setting("OWNER_TOKEN")) {
  await page.getByLabel("Forgejo token").fill(token);
  await button(page, "Sign in").click();
  await page.locator("#history li").first().waitFor();
  return page;
}

/** @type {(page: Page, label: string, hours?: number) => Promise<void>} */
export async function submitDraft(page, label, hours) {
  await button(page, "New API credential").click();
  await page.getByLabel("Label", { exact: true }).fill(label);
  if (hours) await page.getByLabel("Lifetime").fill(String(hours));
  await button(page, "Create credential").click();
}

/** Gives the secret. @type {(page: Page, label: string, hours?: number) => Promise<string>} */
export async function issue(page, label, hours) {
  await submitDraft(page, label, hours);
  await page.locator("#secret").waitFor();
  await rowOf(page, label.trim()).waitFor();
  return page.locator("#secret").innerText();
}

/** @type {(page: Page, row: Locator) => Promise<void>} */
export async function revoke(page, row) {
  await row.getByRole("button").click();
  await button(page.getByRole("dialog"), "Revoke").click();
}

/** Whether the MCP endpoint takes a credential. @type {(secret: string) => Promise<boolean>} */
export async function works(secret) {
  const reply = await fetch(`${SERVER}/mcp`, {
    method: "POST",
    headers: { authorization: `Bearer ${secret}`, "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  assert.ok([200, 401].includes(reply.status), await reply.text());
  return reply.ok;
}

/** Whether any secret is in the document, a field, the address or the history's state. @type {(page: Page) => Promise<boolean>} */
export function showsSecret(page) {
  return page.evaluate(() => {
    const values = [...document.querySelectorAll("input")].map((input) => input.value);
    return JSON.stringify([document.documentElement.outerHTML, values, location.href, history.state]).includes("fl_ro_");
  });
}

/** @type {(read: () => Promise<unknown>, expected: unknown) => Promise<void>} */
export async function becomes(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  while (JSON.stringify(await read()) !== JSON.stringify(expected) && Date.now() < deadline) await setTimeout(50);
  assert.deepEqual(await read(), expected);
}

/**
 * Checks the page as it stands with axe, and that it fits its width. Saves a screenshot if a folder is named.
 * @type {(page: Page, name: string) => Promise<void>}
 */
export async function inspect(page, name) {
  const folder = process.env.FORGELINE_TEST_SCREENSHOTS;
  // A pointer left over a button would show in the picture.
  await page.mouse.move(0, 0);
  if (folder) await page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  /** @type {{ violations: { id: string, nodes: { html: string }[] }[] }} */
  const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
  assert.deepEqual(violations.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0]?.html}`), []);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(width <= (page.viewportSize()?.width ?? 0), `${name} is ${width} pixels wide`);
}
