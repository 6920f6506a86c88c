// The owner's other sessions, and the question before any session is ended.

/** @import { Dependents, OtherSession } from "./api.js" */
import { call, reporting } from "./api.js";
import { clockTime, timeElement } from "./clock.js";
import { confirm } from "./confirm.js";
import { announce, byId, element, refill } from "./dom.js";
import { Paged, listsChanged } from "./paged.js";

/** The first that a user agent mentions is the one: most also mention those after it. */
const BROWSERS = { "Edg/": "Edge", "Firefox/": "Firefox", "Chrome/": "Chrome", "Safari/": "Safari" };
const SYSTEMS = { iPhone: "iPhone", iPad: "iPad", Android: "Android", Windows: "Windows", "Mac OS": "macOS", Linux: "Linux" };
const NAMES_IN_A_ROW = 3;

/** @type {Paged<OtherSession>} */
export const sessions = new Paged("sessions", () => {
  refill(byId("sessions"), sessions.items.map(sessionItem), byId("sessions-title"));
  byId("no-sessions").hidden = !sessions.isEmpty;
});

/** Each session's own page shows the same mark. @type {(id: string) => string} */
export const markOf = (id) => id.slice(0, 6);

/** @type {(userAgent: string) => string} */
function deviceName(userAgent) {
  const [browser, system] = [BROWSERS, SYSTEMS].map((names) => Object.entries(names).find(([mark]) => userAgent.includes(mark))?.[1]);
  return browser && system ? `${browser} on ${system}` : userAgent || "An unnamed client";
}

/** @type {(session: OtherSession) => HTMLElement} */
function sessionItem(session) {
  const [device, mark] = [deviceName(session.user_agent), markOf(session.id)];
  const attributes = { id: `revoke-${session.id}`, type: "button", class: "small danger", "aria-label": `Revoke session ${mark} of ${device}` };
  const button = element("button", attributes, "Revoke");
  button.addEventListener("click", () => reporting("sessions-problem", () => revoke(session, device)));
  const names = [...session.credentials, ...session.apps];
  const shown = names.slice(0, NAMES_IN_A_ROW).flatMap((name, index) => [index > 0 ? ", " : "Used for: ", element("bdi", {}, name)]);
  const rest = names.length > NAMES_IN_A_ROW ? ` and ${names.length - NAMES_IN_A_ROW} more` : "";
  const about = element(
    "div",
    {},
    element("bdi", {}, device),
    " ",
    element("code", { class: "muted" }, mark),
    element("p", { class: "hint" }, `Signed in at ${clockTime(Date.parse(session.created_at))}, ends `, timeElement(session.expires_at)),
    element("p", { class: "hint" }, ...(names.length > 0 ? [...shown, rest] : ["No credentials or apps"])),
  );
  return element("li", {}, about, button);
}

/** Asked afresh, since a list may be old. @type {(id: string) => Promise<Dependents>} */
const dependentsOf = (id) => call("GET", `sessions/${id}`);

/** @type {(session: OtherSession, device: string) => Promise<void>} */
async function revoke(session, device) {
  const { credentials, apps } = await dependentsOf(session.id);
  const names = [...credentials, ...apps.map((name) => `${name} (app)`)];
  const confirmed = await confirm({
    title: [`Revoke session ${markOf(session.id)} of `, element("bdi", {}, device), "?"],
    text: names.length > 0 ? "It is signed out, and these end at once:" : "It is signed out. No credential or app ends with it.",
    names,
  });
  if (!confirmed) return;
  await call("DELETE", `sessions/${session.id}`);
  sessions.change((items) => items.filter((item) => item.id !== session.id));
  announce("Revoked the session.");
  listsChanged();
}

/** Asks only when a credential would end. @type {(id: string) => Promise<boolean>} */
export async function confirmSigningOut(id) {
  const { credentials } = await dependentsOf(id);
  const text = "Connected apps stay. To keep these credentials too, close the tab instead; signing out ends them at once:";
  return credentials.length === 0 || confirm({ title: ["Sign out?"], text, names: credentials, yes: "Sign out", no: "Stay signed in" });
}
