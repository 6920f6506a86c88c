// The inline editor for a new credential. The server judges the label and the lifetime.

/** @import { Credential } from "./api.js" */
import { Problem, call, reporting, session } from "./api.js";
import { clockTime, now } from "./clock.js";
import { blame, byId, notify, typed, whileBusy } from "./dom.js";
import { listsChanged } from "./paged.js";
import { clearSecret, departures, showSecret } from "./secret.js";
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

/** @type {() => void} */
function cancel() {
  // A request that has gone cannot be taken back.
  if (form.hasAttribute("aria-busy")) return;
  closeEditor();
  opener.focus();
}

/** @type {(message: string) => void} */
function reportLost(message) {
  closeEditor();
  notify("credentials-problem", message);
  byId("credentials-problem").focus();
}

/** @type {() => Promise<void>} */
async function issue() {
  const [seconds, departuresBefore] = [lifetimeSeconds(), departures];
  notify("editor-problem", "");
  try {
    // A browser may resend a request by itself when a connection breaks; the key makes that issue nothing.
    const draft = { label: label.value, lifetime_seconds: seconds, request_key: crypto.randomUUID() };
    /** @type {{ credential: Credential, secret: string }} */
    const { credential, secret } = await call("POST", "credentials", draft);
    const capped = Date.parse(credential.expires_at) - Date.parse(credential.created_at) < seconds * 1000;
    closeEditor();
    if (departures === departuresBefore) showSecret(credential, secret, capped);
    else reportLost(LOST);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (error.status === 0 || error.status >= 500) reportLost(error.status === 0 ? LOST : `${error.message} ${LOST}`);
    else if (error.field === "request_key") reportLost(LOST);
    else {
      blame(form, error.field);
      throw error;
    }
  }
  resetView();
  listsChanged();
}

opener.addEventListener("click", () => {
  clearSecret();
  notify("credentials-problem", "");
  form.hidden = false;
  opener.setAttribute("aria-expanded", "true");
  describeLifetime();
  label.focus();
});
byId("cancel").addEventListener("click", cancel);
form.addEventListener("input", describeLifetime);
form.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) cancel();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  void whileBusy(form, () => reporting("editor-problem", issue));
});
