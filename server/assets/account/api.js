// The server's JSON routes, and the session that they are called in. Nothing here retries.

import { setClock } from "./clock.js";
import { byId, notify } from "./dom.js";

/**
 * @typedef {"expired" | "revoked" | "signed_out" | "session_revoked" | "operator" | "restored" | "disconnected" | "reused" | "token_refused"} EndReason
 * @typedef {{ id: string, login: string, services: string[], expires_at: string, now: string, csrf_token: string }} Session
 * @typedef {{ credentials: string[], apps: string[] }} Dependents the names of what came from a session
 * @typedef {{ id: string, user_agent: string, created_at: string, expires_at: string } & Dependents} OtherSession
 * @typedef {object} App
 * @property {string} id
 * @property {string} client_name
 * @property {string} redirect_uri
 * @property {"readonly" | "actions" | "full"} tier
 * @property {string} created_at
 * @property {string} expires_at
 * @property {string | null} last_used_at
 * @typedef {object} Credential
 * @property {string} id
 * @property {number} number
 * @property {string} label
 * @property {string} created_at
 * @property {string} expires_at
 * @property {string | null} last_used_at
 * @property {{ at: string, reason: EndReason } | null} ended
 * @typedef {object} HistoryEntry
 * @property {string} happened_at
 * @property {"session_started" | "session_ended" | "credential_issued" | "credential_ended" | "app_approved" | "app_ended"} kind
 * @property {EndReason | null} reason
 * @property {string | null} label
 */

const TIMEOUT_MS = 60_000;

export class Problem extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 when no reply came
   * @param {string | null} field
   */
  constructor(message, status = 0, field = null) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** The reply belongs to a session or a state that the page has left. */
export class Outdated extends Error {}

/** @type {Session | null} */
export let session = null;

/** Fires "change" when the page enters or leaves a session. */
export const sessionEvents = new EventTarget();

/** @type {(next: Session | null, why?: string) => void} */
export function setSession(next, why = "") {
  if (next) setClock(next.now);
  const changed = next?.id !== session?.id;
  session = next;
  if (!changed) return;
  sessionEvents.dispatchEvent(new Event("change"));
  notify("sign-in-problem", why);
}

/**
 * @template T
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(method, route, body) {
  const sentIn = session?.id;
  const response = await fetch(`account/api/${route}`, {
    method,
    headers: { "content-type": "application/json", "x-csrf-token": session?.csrf_token ?? "" },
    body: body && JSON.stringify(body),
    cache: "no-store",
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const reply = response?.status === 204 ? null : await response?.json().catch(() => undefined);

  if (session?.id !== sentIn) throw new Outdated();
  if (!response || (response.ok && reply === undefined)) throw new Problem("The server's reply did not arrive.");
  if (response.ok) return reply;
  if (response.status === 401 && session) {
    setSession(null, reply?.field === "session" ? reply.message : "Your session has ended. Sign in again.");
    throw new Outdated();
  }
  throw new Problem(reply?.message ?? `The server answered ${response.status}.`, response.status, reply?.field);
}

/** The MCP endpoint. Without `PUBLIC_URL` it is relative to the page, since a proxy may put a path in front of both. @type {() => string} */
export function endpoint() {
  const { publicUrl, endpointPath } = byId("signed-in").dataset;
  return publicUrl ? `${publicUrl}${endpointPath}` : new URL(`.${endpointPath}`, location.href).href;
}

/** Runs a task, and shows its failure in a notice, or clears the last one. @type {(noticeId: string, task: () => Promise<unknown>) => Promise<void>} */
export async function reporting(noticeId, task) {
  try {
    await task();
    notify(noticeId, "");
  } catch (error) {
    if (error instanceof Outdated) return;
    notify(noticeId, error instanceof Error ? error.message : String(error));
    document.getElementById(noticeId)?.scrollIntoView({ block: "nearest" });
  }
}
