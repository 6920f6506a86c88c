// The inline editor for a new credential. The server judges the label and the lifetime.

/** @import { Credential } from "./api.js" */
import { Problem, call, reporting, session } from "./api.js";
import { clockTime, now } from "./clock.js";
import { announce, blame, byId, notify, typed, whileBusy } from "./dom.js";
import { listsChanged } from "./paged.js";
import { clearSecret, departures, mayReplaceSecret, showSecret } from "./secret.js";
import { resetView } from "./table.js";

const LOST =
  "The reply was lost, so a credential may exist whose secret cannot be recovered. " +
  "If it is in the list below, revoke it; then create another.";

const form = typed("editor", HTMLFormElement);
const label = typed("label", HTMLInputElement);
const opener = byId("new-credential");

/** @type {() => number} */
function lifetimeSeconds() {
  const seconds = typed("lifetime", HTMLInputElement).valueAsNumber * Number(typed("unit", HTMLSelectElement).value);
  return Number.isSafeInteger(Math.round(seconds)) ? Math.round(seconds) : 0;
}

/** @type {() => void} */
function describeLifetime() {
  const sessionEnd = Date.parse(session?.expires_at ?? "");
  const capped = now() + lifetimeSeconds() * 1000 > sessionEnd;
  byId("lifetime-hint").textContent = `60 seconds to 12 hours.${capped ? ` It will end with your session, at ${clockTime(sessionEnd)}.` : ""}`;
}

/** Closes the editor, and discards the draft. @type {() => void} */
export function closeEditor() {
  form.reset();
  form.hidden = true;
  opener.setAttribute("aria-expanded", "false");
  blame(form, null);
  notify("editor-problem", "");
}

/** Set when Cancel is pressed while the request is under way. */
let cancelled = false;

/** @type {() => void} */
function cancel() {
  if (form.hasAttribute("aria-busy")) {
    cancelled = true;
    notify("issue-problem", "Cancelling. The request has already gone, so the credential will be revoked as soon as the server answers.");
  }
  closeEditor();
  opener.focus();
}

/** @type {(message: string) => void} */
function reportLost(message) {
  closeEditor();
  notify("issue-problem", message);
  byId("issue-problem").focus();
}

/** @type {(credential: Credential) => Promise<void>} */
async function takeBack(credential) {
  try {
    await call("DELETE", `credentials/${credential.id}`);
    notify("issue-problem", "");
    announce("Cancelled. The credential was revoked.");
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    reportLost("The cancelled credential could not be revoked. Nobody has its secret; revoke it in the list below.");
  }
}

/** @type {() => Promise<void>} */
async function issue() {
  const [seconds, departuresBefore] = [lifetimeSeconds(), departures];
  notify("editor-problem", "");
  cancelled = false;
  try {
    // A browser may resend a request by itself when a connection breaks; the key makes that issue nothing.
    const draft = { label: label.value, lifetime_seconds: seconds, request_key: crypto.randomUUID() };
    /** @type {{ credential: Credential, secret: string }} */
    const { credential, secret } = await call("POST", "credentials", draft);
    const capped = Date.parse(credential.expires_at) - Date.parse(credential.created_at) < seconds * 1000;
    closeEditor();
    if (cancelled) await takeBack(credential);
    else if (departures === departuresBefore) showSecret(credential, secret, capped);
    else reportLost(LOST);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    // A refusal that names a field is the server's own, and issued nothing.
    if (error.status === 0 || (error.status >= 500 && !error.field)) reportLost(error.status === 0 ? LOST : `${error.message} ${LOST}`);
    else if (error.field === "request_key") reportLost(LOST);
    else if (cancelled) notify("issue-problem", "");
    else {
      blame(form, error.field);
      throw error;
    }
  }
  resetView();
  listsChanged();
}

opener.addEventListener("click", async () => {
  if (form.hasAttribute("aria-busy") || !(await mayReplaceSecret())) return;
  clearSecret();
  notify("issue-problem", "");
  form.hidden = false;
  opener.setAttribute("aria-expanded", "true");
  describeLifetime();
  label.focus();
});
byId("cancel").addEventListener("click", cancel);
form.addEventListener("input", () => {
  blame(form, null);
  notify("editor-problem", "");
  describeLifetime();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) cancel();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  void whileBusy(form, () => reporting("editor-problem", issue));
});
