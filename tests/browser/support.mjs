// What the browser tests share. `tests/e2e/account/browser.rs` starts the servers and sets the variables.

/** @import { TestContext } from "node:test" */
/** @import { Browser, BrowserContextOptions, Locator, Page } from "../node/browser-tools.mjs" */
import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { axe, chromium } from "../node/browser-tools.mjs";

/** It bounds a hang, and measures nothing. */
export const PATIENCE_MS = 120_000;

/** @type {(name: string) => string} */
export const setting = (name) => process.env[name] ?? assert.fail(`${name} is not set; run these tests through cargo`);
export const SERVER = setting("SERVER_URL");
export const PAGE = `${SERVER}/account`;

export const PHONE = {
  viewport: { width: 360, height: 740 },
  isMobile: true,
  hasTouch: true,
  userAgent: "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Chrome/140.0 Mobile Safari/537.36",
};

/** @type {Browser} */
let browser;

/** @type {(args?: string[]) => Promise<void>} */
export async function launchChromium(args = []) {
  browser = await chromium.launch({ executablePath: setting("FORGELINE_TEST_CHROMIUM"), args, timeout: PATIENCE_MS });
  after(() => browser.close());
}

/**
 * Opens the page in a new browser profile. The test fails on any script error, policy violation,
 * native dialog, or request with a secret in its address, or to an origin other than the server's and `appOrigin`.
 * @type {(test: TestContext, options?: BrowserContextOptions, appOrigin?: string) => Promise<Page>}
 */
export async function open(test, options = {}, appOrigin = SERVER) {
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
  context.on("request", (sent) => (![SERVER, appOrigin].some((own) => sent.url().startsWith(`${own}/`)) || /fl_(ro|at|rt)_/.test(sent.url())) && faults.push(sent.url()));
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
  if (await page.locator("#reveal").isVisible()) await button(page, "Dismiss").click();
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

/** From a session that has a credential. @type {(page: Page) => Promise<void>} */
export async function signOut(page) {
  await button(page, "Sign out").click();
  await button(page.getByRole("dialog"), "Sign out").click();
}

/** Issues `job 1` and so on, each with a shorter life than the last, and shows them. @type {(page: Page, count: number) => Promise<void>} */
export async function issueJobs(page, count) {
  await page.evaluate(async (count) => {
    const { csrf_token } = await (await fetch("account/api/session")).json();
    const headers = { "content-type": "application/json", "x-csrf-token": csrf_token };
    for (let number = 1; number <= count; number += 1) {
      const body = JSON.stringify({ label: `job ${number}`, lifetime_seconds: 40_000 - 500 * number });
      await fetch("account/api/credentials", { method: "POST", headers, body });
    }
  }, count);
  await button(page, "Refresh").click();
  await rowOf(page, `job ${count}`).waitFor();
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
