// The table of credentials. Search and sorting act on the rows that are loaded.

/** @import { Credential, EndReason } from "./api.js" */
import { call, reporting } from "./api.js";
import { now, timeElement } from "./clock.js";
import { confirm } from "./confirm.js";
import { announce, byId, element, notify, refill, typed } from "./dom.js";
import { Paged, listsChanged } from "./paged.js";
import { clearSecretOf } from "./secret.js";

/** @type {Partial<Record<EndReason, string>>} */
const ENDINGS = {
  expired: "Expired",
  revoked: "Revoked",
  signed_out: "Signed out",
  session_revoked: "Session revoked",
  operator: "Ended by operator",
  restored: "Ended by restore",
};

/** @type {(credential: Credential) => boolean} */
const isActive = (credential) => !credential.ended && Date.parse(credential.expires_at) > now();
/** @type {(credential: Credential) => string} */
const statusOf = (credential) => (isActive(credential) ? "Active" : (ENDINGS[credential.ended?.reason ?? "expired"] ?? "Ended"));
/** @type {(credential: Credential) => string} */
const endOf = (credential) => credential.ended?.at ?? credential.expires_at;
/** @type {(time: string | null) => number} */
const instant = (time) => (time ? Date.parse(time) : 0);

const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {Record<string, (a: Credential, b: Credential) => number>} */
const ORDERS = {
  label: (a, b) => collator.compare(a.label, b.label),
  status: (a, b) => collator.compare(statusOf(a), statusOf(b)),
  created: (a, b) => a.number - b.number,
  used: (a, b) => instant(a.last_used_at) - instant(b.last_used_at),
  ends: (a, b) => instant(endOf(a)) - instant(endOf(b)),
};
const NEWEST_FIRST = { column: "created", descending: true };

const search = typed("search", HTMLInputElement);
const headers = byId("credentials").querySelectorAll("button");
/** As in page.css, where it hides the ids and the column of creation times. */
const narrowScreen = matchMedia("(max-width: 46rem)");
let sort = NEWEST_FIRST;
let activeShown = 0;

/** @type {Paged<Credential>} */
export const credentials = new Paged("credentials", render);

/** @type {() => void} */
function render() {
  const wanted = search.value.trim().toLowerCase();
  const order = ORDERS[sort.column] ?? (() => 0);
  const shown = credentials.items
    .filter((item) => [item.label, statusOf(item), narrowScreen.matches ? "" : item.id].some((text) => text.toLowerCase().includes(wanted)))
    .sort((a, b) => (sort.descending ? order(b, a) : order(a, b)));
  refill(byId("credential-rows"), shown.map(row), byId("credentials-title"));
  search.placeholder = narrowScreen.matches ? "Search label or status" : "Search label, id or status";
  byId("newest-first").hidden = sort.column === NEWEST_FIRST.column && sort.descending;

  for (const header of headers) {
    if (header.dataset.sort !== sort.column) header.parentElement?.removeAttribute("aria-sort");
    else header.parentElement?.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
  }
  for (const credential of credentials.items) if (!isActive(credential)) clearSecretOf(credential.id);
  activeShown = credentials.items.filter(isActive).length;

  const loaded = credentials.items.length;
  const none = loaded > 0 ? "No loaded credential matches." : "No credentials yet.";
  byId("credentials").hidden = loaded === 0;
  byId("count").textContent = loaded === 0 ? "" : `${wanted ? `${shown.length} of ` : ""}${loaded} loaded${credentials.hasMore ? ", more to load" : ""}`;
  notify("no-credentials", credentials.loaded && shown.length === 0 ? none : "");
}

/** @type {(credential: Credential) => HTMLElement} */
function row(credential) {
  const active = isActive(credential);
  const attributes = { id: `revoke-${credential.id}`, type: "button", class: "small danger", "aria-label": `Revoke ${credential.label}` };
  const button = element("button", attributes, "Revoke");
  button.addEventListener("click", () => reporting("credentials-problem", () => revoke(credential)));
  return element(
    "tr",
    { id: `credential-${credential.id}`, class: active ? "" : "ended" },
    element("th", { scope: "row" }, element("bdi", {}, credential.label), element("code", {}, credential.id)),
    element("td", {}, element("span", { class: active ? "badge active" : "badge" }, statusOf(credential))),
    element("td", { class: "optional" }, timeElement(credential.created_at)),
    element("td", { class: "optional" }, credential.last_used_at ? timeElement(credential.last_used_at) : "Never"),
    element("td", {}, timeElement(endOf(credential))),
    element("td", {}, active ? button : ""),
  );
}

/** @type {(credential: Credential) => Promise<void>} */
async function revoke(credential) {
  const title = ["Revoke ", element("bdi", {}, credential.label), "?"];
  if (!(await confirm({ title, text: "Whatever uses it loses access at once. This cannot be undone." }))) return;
  /** @type {Credential} */
  const revoked = await call("DELETE", `credentials/${credential.id}`);
  credentials.change((items) => items.map((item) => (item.id === revoked.id ? revoked : item)));
  notify("issue-problem", "");
  announce(`Revoked ${credential.label}.`);
  listsChanged();
}

/** Shows the newest credentials first, unfiltered. @type {() => void} */
export function resetView() {
  search.value = "";
  sort = NEWEST_FIRST;
  render();
}

/** @type {() => void} */
export function showExpiries() {
  if (credentials.items.filter(isActive).length !== activeShown) render();
}

search.addEventListener("input", render);
narrowScreen.addEventListener("change", render);
byId("newest-first").addEventListener("click", () => {
  sort = NEWEST_FIRST;
  render();
  byId("refresh").focus();
});
for (const header of headers) {
  header.addEventListener("click", () => {
    const column = header.dataset.sort ?? "";
    sort = { column, descending: column === sort.column && !sort.descending };
    render();
  });
}
