// Signing in and out, and keeping the page in step with the session.

/** @import { Session } from "./api.js" */
import { history, sessions } from "./activity.js";
import { Problem, call, reporting, session, sessionEvents, setSession } from "./api.js";
import { clockTime, now, refreshTimes } from "./clock.js";
import { announce, blame, byId, notify, typed, whileBusy } from "./dom.js";
import { closeEditor } from "./editor.js";
import { listEvents, listsChanged } from "./paged.js";
import { clearSecret } from "./secret.js";
import { credentials, resetView, showExpiries } from "./table.js";

const TICK_MS = 5000;

const lists = [credentials, sessions, history];
const form = typed("sign-in", HTMLFormElement);
/** Tells this page's other tabs that the session changed. It carries no data. */
const otherTabs = new BroadcastChannel("forgeline-account");

/** @type {() => void} */
function showSession() {
  clearSecret();
  closeEditor();
  form.reset();
  blame(form, null);
  typed("confirm", HTMLDialogElement).close();
  for (const list of lists) list.clear();
  resetView();
  for (const notice of ["page-problem", "credentials-problem"]) notify(notice, "");
  for (const text of ["announcer", "confirm-title"]) byId(text).textContent = "";

  byId("signed-out").hidden = session !== null;
  byId("signed-in").hidden = byId("identity").hidden = session === null;
  byId("login").textContent = session?.login ?? "";
  if (!session) return form.querySelector("input")?.focus();
  const end = clockTime(Date.parse(session.expires_at));
  byId("session-summary").textContent = `Signed in with ${session.services.join(" and ")} until ${end}.`;
  byId("account-title").focus();
  listsChanged();
}

/** Asks which session the cookie now holds. @type {() => Promise<void>} */
async function checkSession() {
  try {
    setSession(await call("GET", "session"));
  } catch (error) {
    if (!(error instanceof Problem && error.status === 401)) throw error;
    if (byId("signed-out").hidden) showSession();
  }
}

/** @type {() => Promise<void>} */
async function signIn() {
  notify("sign-in-problem", "");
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

/** @type {() => Promise<void>} */
async function signOut() {
  clearSecret();
  try {
    await call("DELETE", "session");
  } catch (error) {
    throw error instanceof Problem ? new Problem(`You may still be signed in. ${error.message}`) : error;
  }
  setSession(null);
  announce("Signed out.");
  otherTabs.postMessage(null);
}

/** @type {() => Promise<void>} */
function catchUp() {
  notify("page-problem", "");
  return reporting("page-problem", async () => {
    const before = session?.id;
    await checkSession();
    if (session && session.id === before) listsChanged();
  });
}

/** @type {() => void} */
function start() {
  sessionEvents.addEventListener("change", showSession);
  listEvents.addEventListener("change", () => reporting("page-problem", () => Promise.all(lists.map((list) => list.reload()))));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void whileBusy(form, () => reporting("sign-in-problem", signIn));
  });
  byId("sign-out").addEventListener("click", () => whileBusy(byId("sign-out"), () => reporting("page-problem", signOut)));
  byId("refresh").addEventListener("click", () => whileBusy(byId("refresh"), catchUp));

  otherTabs.addEventListener("message", catchUp);
  document.addEventListener("visibilitychange", () => document.hidden || catchUp());
  addEventListener("pagehide", () => form.reset());
  setInterval(() => {
    if (session && Date.parse(session.expires_at) <= now()) setSession(null, "Your session has expired. Sign in again.");
    refreshTimes();
    showExpiries();
  }, TICK_MS);
  void catchUp();
}

if (isSecureContext) start();
else notify("page-problem", "This page needs HTTPS, since you would type a token into it. Open it at an https:// address, or on localhost.");
