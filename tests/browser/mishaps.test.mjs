// The account page when a finger slips, or the network is slow or fails.

/** @import { Page } from "../node/browser-tools.mjs" */
import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, becomes, button, inspect, issue, issueJobs, launchChromium, open, revoke, rowOf, setting, showsSecret, signIn, submitDraft, works } from "./support.mjs";

await launchChromium();

/** Holds the requests of one method and route, until the function that it gives is called. @type {(page: Page, method: string, route: string) => Promise<() => void>} */
async function hold(page, method, route) {
  let release = () => {};
  const released = new Promise((resolve) => (release = () => resolve(null)));
  await page.route(`**/api/${route}`, async (held) => {
    if (held.request().method() === method) await released;
    await held.continue();
  });
  return release;
}

/** @type {(page: Page) => Promise<string | null | undefined>} */
const focusedLabel = (page) => page.evaluate(() => document.activeElement?.closest("tr")?.querySelector("bdi")?.textContent);

test("the second tap of a double tap does not answer the dialog", async (t) => {
  const phone = await signIn(await open(t, PHONE));
  const secret = await issue(phone, "tapped twice");
  // With the page's clock stopped, the two taps are close together however slow the machine is.
  await phone.clock.install();
  await phone.clock.pauseAt(Date.now() + 60_000);
  await rowOf(phone, "tapped twice").getByRole("button").tap();
  const answer = button(phone.getByRole("dialog"), "Revoke");
  await answer.tap({ force: true });
  assert.deepEqual([await answer.isVisible(), await works(secret)], [true, true]);
  await phone.clock.resume();
  await answer.tap();
  await becomes(() => works(secret), false);
});

test("a secret that was not copied is not discarded unasked", async (t) => {
  const page = await signIn(await open(t));
  await issue(page, "not copied");
  await button(page, "New API credential").click();
  await button(page.getByRole("dialog"), "Keep it").click();
  assert.equal(await showsSecret(page), true);
  await button(page, "Copy secret").click();
  await button(page, "Copied").waitFor();
  await button(page, "New API credential").click();
  await page.locator("#editor").waitFor();
  assert.equal(await showsSecret(page), false);
});

test("cancelling a slow Create says so, and revokes what it issued", async (t) => {
  const page = await signIn(await open(t));
  const release = await hold(page, "POST", "credentials");
  await submitDraft(page, "slow");
  await button(page, "Cancel").click();
  await page.getByRole("alert").getByText("Cancelling").waitFor();
  release();
  await rowOf(page, "slow").getByText("Revoked").waitFor();
  assert.deepEqual([await showsSecret(page), await page.getByRole("alert").count()], [false, 0]);
});

test("a revoked row shows as such when the reload fails, and errors leave with their cause", async (t) => {
  const page = await signIn(await open(t));
  await submitDraft(page, "\u200b");
  await page.getByRole("alert").getByText("Give the credential a label").waitFor();
  await page.getByLabel("Label", { exact: true }).fill("x");
  assert.equal(await page.getByRole("alert").count(), 0);

  await issue(page, "doomed");
  await page.route("**/api/credentials", (route) => route.abort());
  await revoke(page, rowOf(page, "doomed"));
  await page.getByRole("alert").getByText("did not arrive").waitFor();
  await rowOf(page, "doomed").getByText("Revoked").waitFor();
  await page.unrouteAll();
  await issue(page, "after the fault");
  await becomes(() => page.getByRole("alert").count(), 0);

  await page.route("**/api/session", (route) => route.abort(), { times: 1 });
  await page.reload();
  await page.getByRole("alert").waitFor();
  await inspect(page, "failed-load");
  await button(page, "Try again").click();
  await rowOf(page, "doomed").waitFor();
  assert.equal(await button(page, "Try again").count(), 0);
});

test("a long list keeps the keyboard's place, and loads more during a refresh", async (t) => {
  const page = await signIn(await open(t), setting("TABLE_OWNER_TOKEN"));
  await issueJobs(page, 27);
  const release = await hold(page, "GET", "credentials");
  await Promise.all([page.waitForRequest("**/api/credentials"), button(page, "Refresh").click()]);
  await button(page, "Load more credentials").press("Enter");
  release();
  await becomes(() => focusedLabel(page), "job 2");
  for (const key of ["Tab", "Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await rowOf(page, "job 2").getByText("Revoked").waitFor();
  await page.keyboard.press("Tab");
  await becomes(() => focusedLabel(page), "job 1");

  await page.getByRole("searchbox").fill(await rowOf(page, "job 1").locator("code").innerText());
  assert.equal(await page.locator("tbody tr").count(), 1);
  await page.setViewportSize(PHONE.viewport);
  await page.getByText("No loaded credential matches").waitFor();
  await page.getByRole("searchbox").fill("");
  await button(page, "Label").click();
  await button(page, "Newest first").click();
  assert.equal(await page.locator("tbody bdi").first().innerText(), "job 27");
});

test("sessions can be told apart, and ending one names what goes with it", async (t) => {
  const other = await signIn(await open(t));
  await issue(other, "from the laptop");
  const mark = (await other.locator("#session-summary").innerText()).match(/session (\w{6})/)?.[1];
  const page = await signIn(await open(t));
  const row = page.locator("#sessions li", { hasText: "from the laptop" });
  assert.equal(await row.locator("code").innerText(), mark);
  await issue(other, "issued meanwhile");
  await row.getByRole("button").click();
  const names = () => page.getByRole("dialog").getByRole("listitem").allTextContents();
  await becomes(names, ["from the laptop", "issued meanwhile"]);
  await inspect(page, "revoke-session");
  await button(page, "Keep it").click();

  const secret = await issue(page, "from here");
  await button(page, "Sign out").click();
  await becomes(names, ["from here"]);
  await button(page, "Stay signed in").click();
  assert.ok(await works(secret));
});
