// The sign-in form, which the account page and the consent page share.

/** @import { Session } from "./api.js" */
import { Problem, call, reporting, session, sessionEvents, setSession } from "./api.js";
import { blame, byId, notify, typed, whileBusy } from "./dom.js";

const form = typed("sign-in", HTMLFormElement);
/** Tells this server's other tabs that the session changed. It carries no data. */
export const otherTabs = new BroadcastChannel("forgeline-account");

/** Shows the form, or what comes after it. @type {() => void} */
function showView() {
  form.reset();
  blame(form, null);
  notify("page-problem", "");
  byId("loading-title").hidden = true;
  byId("signed-out").hidden = session !== null;
  byId("signed-in").hidden = session === null;
  byId("login").textContent = session?.login ?? "";
  if (!session) form.querySelector("input")?.focus();
}

/** Asks which session the cookie now holds. @type {() => Promise<void>} */
export async function checkSession() {
  try {
    setSession(await call("GET", "session"));
  } catch (error) {
    if (!(error instanceof Problem && error.status === 401)) throw error;
    if (byId("signed-out").hidden) showView();
  }
}

/** @type {() => Promise<void>} */
async function signIn() {
  try {
    /** @type {Session} */
    const started = await call("POST", "session", Object.fromEntries(new FormData(form)));
    setSession(started);
    otherTabs.postMessage(null);
  } catch (error) {
    if (error instanceof Problem) blame(form, error.field);
    throw error;
  }
}

/**
 * Sets the form up, and runs `load` now and whenever the user asks to try again.
 * @type {(load: () => Promise<void>) => boolean} whether the page may go on
 */
export function startPage(load) {
  if (!isSecureContext) {
    notify("page-problem", "This page needs HTTPS, since you would type a token into it. Open it at an https:// address, or on localhost.");
    byId("retry").hidden = true;
    return false;
  }
  sessionEvents.addEventListener("change", showView);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void whileBusy(form, () => reporting("sign-in-problem", signIn));
  });
  form.addEventListener("input", () => {
    blame(form, null);
    notify("sign-in-problem", "");
  });
  addEventListener("pagehide", () => form.reset());
  byId("retry").addEventListener("click", () => whileBusy(byId("retry"), load));
  void load();
  return true;
}
