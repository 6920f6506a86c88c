// The account page: signing out, and keeping the page in step with the session.

import { Problem, call, reporting, session, sessionEvents, setSession } from "./api.js";
import { apps } from "./apps.js";
import { clockTime, now, refreshTimes } from "./clock.js";
import { dropQuestion } from "./confirm.js";
import { announce, byId, notify, whileBusy } from "./dom.js";
import { closeEditor } from "./editor.js";
import { history } from "./history.js";
import { listEvents, listsChanged } from "./paged.js";
import { clearSecret } from "./secret.js";
import { confirmSigningOut, markOf, sessions } from "./sessions.js";
import { checkSession, otherTabs, startPage } from "./sign-in.js";
import { credentials, resetView, showExpiries } from "./table.js";

const TICK_MS = 5000;

const lists = [credentials, apps, sessions, history];

/** @type {() => void} */
function showSession() {
  clearSecret();
  closeEditor();
  dropQuestion();
  for (const list of lists) list.clear();
  resetView();
  notify("issue-problem", "");
  byId("announcer").textContent = "";

  byId("identity").hidden = session === null;
  if (!session) return;
  const end = clockTime(Date.parse(session.expires_at));
  byId("session-summary").textContent = `Signed in with ${session.services.join(" and ")} until ${end}, in session ${markOf(session.id)}.`;
  byId("account-title").focus();
  listsChanged();
}

/** @type {() => Promise<void>} */
async function signOut() {
  try {
    if (!session || !(await confirmSigningOut(session.id))) return;
    clearSecret();
    await call("DELETE", "session");
  } catch (error) {
    throw error instanceof Problem ? new Problem(`You may still be signed in. ${error.message}`) : error;
  }
  setSession(null);
  announce("Signed out.");
  otherTabs.postMessage(null);
}

/** @type {() => Promise<unknown>} */
const reloadLists = () => Promise.all(lists.map((list) => list.reload()));

/** @type {() => Promise<void>} */
function catchUp() {
  return reporting("page-problem", async () => {
    const before = session?.id;
    await checkSession();
    if (session && session.id === before) await reloadLists();
  });
}

if (startPage(catchUp)) {
  sessionEvents.addEventListener("change", showSession);
  listEvents.addEventListener("change", () => reporting("page-problem", reloadLists));
  byId("sign-out").addEventListener("click", () => whileBusy(byId("sign-out"), () => reporting("page-problem", signOut)));
  byId("refresh").addEventListener("click", () => whileBusy(byId("refresh"), catchUp));

  otherTabs.addEventListener("message", catchUp);
  document.addEventListener("visibilitychange", () => document.hidden || catchUp());
  setInterval(() => {
    if (session && Date.parse(session.expires_at) <= now()) setSession(null, "Your session has expired. Sign in again.");
    refreshTimes();
    showExpiries();
  }, TICK_MS);
}
