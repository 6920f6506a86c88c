// The account page, as a person uses it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { PAGE, PHONE, SERVER, becomes, button, inspect, issue, issueJobs, launchChromium, open, revoke, rowOf, setting, showsSecret, signIn, signOut, submitDraft, works } from "./support.mjs";

const ISSUING = "**/api/credentials";

await launchChromium();

test("it is accessible in light, in dark and on a phone", async (t) => {
  const phone = await open(t, PHONE);
  await inspect(phone, "phone-sign-in");
  await signIn(phone);
  const page = await signIn(await open(t));
  await issue(page, "release notes draft");
  await revoke(page, rowOf(page, "release notes draft"));
  await rowOf(page, "release notes draft").getByText("Revoked").waitFor();
  assert.ok(await works(await issue(page, "red pipelines report", 8)));
  await issue(page, "on-call agent");
  await inspect(page, "light");

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await inspect(page, "dark");
  await submitDraft(page, "");
  await page.getByText("Give the credential a label").waitFor();
  await inspect(page, "dark-editor");

  await issue(phone, "deploy watcher");
  await inspect(phone, "phone");
  await phone.emulateMedia({ colorScheme: "dark" });
  await issue(phone, "W".repeat(64));
  await inspect(phone, "phone-dark-long-label");
});

test("sign-in says what is wrong with a token, and keeps none", async (t) => {
  const page = await open(t);
  const field = page.getByLabel("Forgejo token");
  for (const [token, words] of Object.entries({ mistyped: "Forgejo refused this token", [setting("NARROW_TOKEN")]: "lacks the read:user scope" })) {
    await field.fill(token);
    await field.press("Enter");
    await page.getByRole("alert").getByText(words).waitFor();
    assert.equal(await field.getAttribute("aria-invalid"), "true");
  }
  await inspect(page, "sign-in");
  await signIn(page);
  assert.deepEqual([await page.locator("#login").innerText(), await field.inputValue(), page.url()], ["release-team", "", PAGE]);
  assert.equal(await page.evaluate(() => document.cookie), "");
});

test("a label stays text, and the secret is copied but never stored", async (t) => {
  const page = await signIn(await open(t));
  const label = `<img src=x onerror=alert(1)>"'&amp;`;
  const secret = await issue(page, `  ${label} `);
  assert.match(secret, /^fl_ro_[\w-]{43}$/);
  assert.equal(await page.locator("#reveal-label").textContent(), label);
  await page.locator("#history").getByText(label).waitFor();

  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  await button(page, "Copy secret").click();
  await becomes(clipboard, secret);
  await button(page, "mcp.json").click();
  await button(page, "Copy snippet").click();
  await becomes(async () => (await clipboard()).startsWith("{"), true);
  const expected = { type: "http", url: `${SERVER}/mcp`, headers: { Authorization: "Bearer ${FORGELINE_API_TOKEN}" } };
  assert.deepEqual(JSON.parse(await clipboard()).mcpServers.forgeline, expected);
  for (const choice of ["Claude Code", "Shell", "curl"]) {
    await button(page, choice).click();
    assert.ok(!(await page.locator("#snippet").innerText()).includes(secret), choice);
  }
  const curl = await page.locator("#snippet").innerText();
  assert.match(execFileSync("bash", ["-c", curl], { input: `${secret}\n`, encoding: "utf8", stdio: "pipe" }), /"forgejo_whoami"/);

  const stored = await page.evaluate(async () => [localStorage.length, sessionStorage.length, await indexedDB.databases(), await caches.keys()]);
  assert.deepEqual(stored, [0, 0, [], []]);
  assert.ok(!JSON.stringify(await page.context().cookies()).includes(secret));
  await rowOf(page, label).getByRole("button").click();
  await page.getByRole("dialog").getByText(label).waitFor();
  assert.equal(await page.locator("main img, dialog img").count(), 0);
  await button(page, "Keep it").click();
  assert.ok(await works(secret));
});

test("dismissing, navigating or signing out clears the secret", async (t) => {
  const page = await signIn(await open(t));
  const dismissed = await issue(page, "dismissed");
  assert.equal(await showsSecret(page), true);
  await button(page, "Dismiss").click();
  assert.equal(await showsSecret(page), false);

  // What the page holds as it is hidden is what a back/forward cache would keep.
  await issue(page, "left");
  await page.evaluate(() => addEventListener("pagehide", () => sessionStorage.setItem("kept", String(document.body.innerHTML.includes("fl_ro_")))));
  await page.goto(`${SERVER}/healthz`);
  await page.goBack();
  await rowOf(page, "left").waitFor();
  assert.deepEqual([await page.evaluate(() => sessionStorage.getItem("kept")), await showsSecret(page)], ["false", false]);

  await page.goto(`${PAGE}#history`);
  await issue(page, "went back");
  await page.goBack();
  await becomes(() => showsSecret(page), false);

  const otherTab = await page.context().newPage();
  await otherTab.goto(PAGE);
  await issue(otherTab, "in another tab");
  await issue(page, "signed out");
  await signOut(page);
  for (const tab of [page, otherTab]) {
    await tab.getByLabel("Forgejo token").waitFor();
    assert.deepEqual([await showsSecret(tab), await tab.locator("tbody tr").count()], [false, 0]);
  }
  assert.equal(await works(dismissed), false);
});

test("a lost reply is not retried, and the list shows the entry to revoke", async (t) => {
  const page = await signIn(await open(t));
  let sent = 0;
  await page.route(ISSUING, async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    sent += 1;
    await route.fetch({ headers: { ...(await route.request().allHeaders()), origin: SERVER } });
    await route.abort("connectionreset");
  });
  await submitDraft(page, "lost");
  await page.getByRole("alert").getByText("The reply was lost").waitFor();
  await revoke(page, rowOf(page, "lost"));
  await rowOf(page, "lost").getByText("Revoked").waitFor();
  assert.deepEqual([sent, await showsSecret(page)], [1, false]);
});

test("a reply that comes after signing out shows nothing", async (t) => {
  const page = await signIn(await open(t));
  await page.route(ISSUING, async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    const response = await route.fetch({ headers: { ...(await route.request().allHeaders()), origin: SERVER } });
    assert.equal(response.status(), 201);
    await signOut(page);
    await page.getByLabel("Forgejo token").waitFor();
    await route.fulfill({ response });
  });
  await submitDraft(page, "late");
  await page.getByLabel("Forgejo token").waitFor();
  await becomes(() => page.locator("#editor").getAttribute("aria-busy"), null);
  assert.equal(await showsSecret(page), false);
});

test("the editor and revoking work by keyboard, and cancel discards the draft", async (t) => {
  const page = await signIn(await open(t));
  const focused = () => page.evaluate(() => document.activeElement?.id);
  /** @type {(...keys: string[]) => Promise<void>} */
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const draft = () => Promise.all(["#label", "#lifetime", "#unit"].map((field) => page.locator(field).inputValue()));

  await press("Tab", "Enter", "x", "Tab", "1", "2");
  await page.getByText("It will end with your session").waitFor();
  await press("Tab", "Tab", "Tab", "Enter");
  assert.equal(await focused(), "new-credential");
  await press("Enter");
  assert.deepEqual(await draft(), ["", "1", "3600"]);
  await press("y", "Escape", "Enter");
  assert.deepEqual(await draft(), ["", "1", "3600"]);

  await press("k", "Tab", "1", "3", "Enter");
  await page.getByRole("alert").getByText("60 seconds to 12 hours").waitFor();
  assert.equal(await focused(), "lifetime");
  await press("Control+a", "1", "2", "Enter");
  await page.getByText("when your session ends").waitFor();
  await rowOf(page, "k").waitFor();
  const secret = await page.locator("#secret").innerText();
  await press("Tab", "Enter");
  assert.deepEqual([await focused(), await showsSecret(page)], ["new-credential", false]);

  // Past the search, Refresh and the five headers, to the newest row.
  await press(...Array(8).fill("Tab"), "Enter", "Tab", "Enter");
  await rowOf(page, "k").getByText("Revoked").waitFor();
  assert.deepEqual([await focused(), await works(secret)], [await rowOf(page, "k").getAttribute("id"), false]);
});

test("search and sorting act on the loaded rows", async (t) => {
  const page = await signIn(await open(t), setting("TABLE_OWNER_TOKEN"));
  await page.getByText("No credentials yet").waitFor();
  await issueJobs(page, 27);
  const labels = () => page.locator("tbody bdi").allTextContents();
  /** @type {(from: number, to: number) => string[]} */
  const jobs = (from, to) => Array.from({ length: Math.abs(to - from) + 1 }, (_, step) => `job ${from + step * Math.sign(to - from)}`);
  await becomes(labels, jobs(27, 3));

  await button(page, "Label").click();
  assert.deepEqual([await labels(), await page.locator("th[aria-sort=ascending]").innerText()], [jobs(3, 27), "Label"]);
  await page.getByRole("searchbox").fill(" JOB 2");
  assert.deepEqual(await labels(), jobs(20, 27));
  await button(page, "Load more credentials").click();
  await becomes(labels, ["job 2", ...jobs(20, 27)]);
  assert.equal(await button(page, "Load more credentials").count(), 0);

  await page.getByRole("searchbox").fill("");
  await button(page, "Ends").click();
  assert.deepEqual(await labels(), jobs(27, 1));
  await button(page, "Ends").click();
  await revoke(page, rowOf(page, "job 1"));
  await becomes(labels, [...jobs(2, 27), "job 1"]);
  await button(page, "Load more history").click();
  await becomes(() => page.locator("#history li").count(), 29);
});

test("revoking another session ends it and its credentials", async (t) => {
  const other = await signIn(await open(t, { userAgent: "<b>unusual</b> client" }));
  const secret = await issue(other, "from elsewhere");
  const page = await signIn(await open(t));
  await revoke(page, page.locator("#sessions li", { hasText: "<b>unusual</b> client" }));
  await rowOf(page, "from elsewhere").getByText("Session revoked").waitFor();
  assert.equal(await works(secret), false);

  await other.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await other.getByText("Your session has ended").waitFor();
  assert.equal(await showsSecret(other), false);
});
