// The owner's history.

/** @import { EndReason, HistoryEntry } from "./api.js" */
import { timeElement } from "./clock.js";
import { byId, element, refill } from "./dom.js";
import { Paged } from "./paged.js";

/** @type {Partial<Record<EndReason, string>>} */
const SESSION_ENDINGS = {
  signed_out: "Signed out",
  session_revoked: "Revoked a session",
  operator: "An operator ended a session",
  restored: "A restore ended a session",
};

/** Each comes before the name of a credential or an app. @type {Record<EndReason, string>} */
const ENDINGS = {
  expired: "Expiry ended",
  revoked: "Revoked",
  signed_out: "Signing out ended",
  session_revoked: "Revoking its session ended",
  operator: "An operator ended",
  restored: "A restore ended",
  disconnected: "The app disconnected:",
  reused: "A token that was used twice, perhaps stolen, ended",
  token_refused: "Your own token was refused, which ended",
};

/** @type {Paged<HistoryEntry>} */
export const history = new Paged("history", () => refill(byId("history"), history.items.map(historyItem), byId("history-title")));

/** @type {(entry: HistoryEntry) => HTMLElement} */
function historyItem(entry) {
  const reason = entry.reason ?? "expired";
  const label = element("bdi", {}, entry.label ?? "");
  const words = {
    session_started: ["Signed in"],
    session_ended: [SESSION_ENDINGS[reason] ?? "A session expired"],
    credential_issued: ["Issued ", label],
    credential_ended: [`${ENDINGS[reason]} `, label],
    app_approved: ["Approved the app ", label],
    app_ended: [`${ENDINGS[reason]} `, label],
  }[entry.kind];
  return element("li", {}, element("span", {}, ...words), timeElement(entry.happened_at));
}
