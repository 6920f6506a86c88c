// The owner's other sessions, and the history.

/** @import { EndReason, HistoryEntry, OtherSession } from "./api.js" */
import { call, reporting } from "./api.js";
import { timeElement } from "./clock.js";
import { announce, byId, confirmRevoking, element, refill } from "./dom.js";
import { Paged, listsChanged } from "./paged.js";

/** The first that a user agent mentions is the one: most also mention those after it. */
const BROWSERS = { "Edg/": "Edge", "Firefox/": "Firefox", "Chrome/": "Chrome", "Safari/": "Safari" };
const SYSTEMS = { iPhone: "iPhone", iPad: "iPad", Android: "Android", Windows: "Windows", "Mac OS": "macOS", Linux: "Linux" };

/** @type {Record<EndReason, { session: string, credential: string }>} */
const ENDINGS = {
  expired: { session: "A session expired", credential: "Expiry ended" },
  revoked: { session: "Revoked a session", credential: "Revoked" },
  signed_out: { session: "Signed out", credential: "Signing out ended" },
  session_revoked: { session: "Revoked a session", credential: "Revoking its session ended" },
  operator: { session: "An operator ended a session", credential: "An operator ended" },
  restored: { session: "A restore ended a session", credential: "A restore ended" },
};

/** @type {Paged<OtherSession>} */
export const sessions = new Paged("sessions", () => {
  refill(byId("sessions"), sessions.items.map(sessionItem));
  byId("no-sessions").hidden = !sessions.loaded || sessions.items.length > 0 || sessions.hasMore;
});

/** @type {Paged<HistoryEntry>} */
export const history = new Paged("history", () => byId("history").replaceChildren(...history.items.map(historyItem)));

/** @type {(userAgent: string) => string} */
function deviceName(userAgent) {
  const [browser, system] = [BROWSERS, SYSTEMS].map((names) => Object.entries(names).find(([mark]) => userAgent.includes(mark))?.[1]);
  return browser && system ? `${browser} on ${system}` : userAgent || "An unnamed client";
}

/** @type {(session: OtherSession) => HTMLElement} */
function sessionItem(session) {
  const name = deviceName(session.user_agent);
  const attributes = { id: `revoke-${session.id}`, type: "button", class: "small danger", "aria-label": `Revoke the session of ${name}` };
  const button = element("button", attributes, "Revoke");
  button.addEventListener("click", () => reporting("page-problem", () => revoke(session, name)));
  const times = element("p", { class: "hint" }, "Signed in ", timeElement(session.created_at), ", ends ", timeElement(session.expires_at));
  return element("li", {}, element("div", {}, element("bdi", {}, name), times), button);
}

/** @type {(session: OtherSession, name: string) => Promise<void>} */
async function revoke(session, name) {
  const title = ["Revoke the session of ", element("bdi", {}, name), "?"];
  if (!(await confirmRevoking(title, "It is signed out, and every credential that it issued ends at once."))) return;
  await call("DELETE", `sessions/${session.id}`);
  byId("sessions-title").focus({ preventScroll: true });
  announce("Revoked the session.");
  listsChanged();
}

/** @type {(entry: HistoryEntry) => HTMLElement} */
function historyItem(entry) {
  const ending = ENDINGS[entry.reason ?? "expired"];
  const label = element("bdi", {}, entry.label ?? "");
  const words = {
    session_started: ["Signed in"],
    session_ended: [ending.session],
    credential_issued: ["Issued ", label],
    credential_ended: [`${ending.credential} `, label],
  }[entry.kind];
  return element("li", {}, element("span", {}, ...words), timeElement(entry.happened_at));
}
