// The one showing of a new secret. It lives in this module and in the document, and nowhere else.

/** @import { Credential } from "./api.js" */
import { endpoint, session } from "./api.js";
import { clockTime } from "./clock.js";
import { confirm } from "./confirm.js";
import { announce, byId, element } from "./dom.js";

/** @type {(text: string) => string} */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A secret on a command line would stay in the shell's history, and show in the list of processes. */
const ASK_FOR_SECRET = "printf 'Paste the secret: ' && read -rs FORGELINE_API_TOKEN && export FORGELINE_API_TOKEN && echo";
const BEARER = "Bearer ${FORGELINE_API_TOKEN}";

/**
 * One command, so that the shell has read all of it before it asks.
 * @type {(...commands: string[]) => string}
 */
const withSecret = (...commands) => [ASK_FOR_SECRET, ...commands].join(" &&\n");

/** @type {Record<string, () => string>} */
const SNIPPETS = {
  "mcp.json": () => JSON.stringify({ mcpServers: { forgeline: { type: "http", url: endpoint(), headers: { Authorization: BEARER } } } }, null, 2),
  "Claude Code": () => withSecret(`claude mcp add --transport http forgeline ${quoted(endpoint())} \\\n  --header 'Authorization: ${BEARER}'`),
  Shell: () =>
    withSecret(`export FORGELINE_URL=${quoted(endpoint())}`, `forgeline call ${session?.services.includes("GoCD") ? "whoami" : "forgejo_whoami"}`),
  curl: () =>
    withSecret(
      [
        `echo "Authorization: ${BEARER}" | curl ${quoted(endpoint())}`,
        "-H @- -H 'Content-Type: application/json'",
        `-d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`,
      ].join(" \\\n  "),
    ),
};

/** @type {{ id: string, label: string, secret: string, copied: boolean } | null} */
let shown = null;
let snippet = "Claude Code";

/** Counts the times the page was left. A secret that was asked for before the last one is not shown. */
export let departures = 0;

/** @type {(credential: Credential, secret: string, capped: boolean) => void} */
export function showSecret(credential, secret, capped) {
  shown = { id: credential.id, label: credential.label, secret, copied: false };
  const end = `${clockTime(Date.parse(credential.expires_at))}${capped ? ", when your session ends" : ""}`;
  byId("reveal-label").textContent = credential.label;
  byId("reveal-note").textContent = `It is shown only this once, and works until ${end}.`;
  render();
  byId("reveal-title").focus();
}

/** @type {() => void} */
export function clearSecret() {
  shown = null;
  byId("reveal-label").textContent = "";
  render();
}

/** Whether a new secret may take the place of the one shown. @type {() => Promise<boolean>} */
export async function mayReplaceSecret() {
  if (!shown || shown.copied) return true;
  const title = ["Discard the secret for ", element("bdi", {}, shown.label), "?"];
  return confirm({ title, text: "You have not copied it, and it cannot be shown again.", yes: "Discard" });
}

/** @type {() => void} */
function noteCopy() {
  if (shown) shown.copied = true;
}

/** @type {(id: string) => void} */
export function clearSecretOf(id) {
  if (shown?.id === id) clearSecret();
}

/** @type {() => void} */
function render() {
  byId("reveal").hidden = !shown;
  byId("secret").textContent = shown?.secret ?? "";
  byId("snippet").textContent = (shown && SNIPPETS[snippet]?.()) ?? "";
  byId("copy-secret").textContent = "Copy secret";
  byId("copy-snippet").textContent = "Copy snippet";
  for (const choice of byId("snippet-choices").children) choice.setAttribute("aria-pressed", String(choice.textContent === snippet));
}

for (const name of Object.keys(SNIPPETS)) {
  const choice = element("button", { type: "button", class: "small" }, name);
  choice.addEventListener("click", () => {
    snippet = name;
    render();
  });
  byId("snippet-choices").append(choice);
}

for (const source of ["secret", "snippet"]) {
  const button = byId(`copy-${source}`);
  button.addEventListener("click", async () => {
    render();
    try {
      await navigator.clipboard.writeText(byId(source).textContent ?? "");
      if (source === "secret") noteCopy();
      button.textContent = "Copied";
      announce(`Copied the ${source}.`);
    } catch {
      getSelection()?.selectAllChildren(byId(source));
      button.textContent = "Selected; copy it yourself";
      announce(`The browser would not copy. The ${source} is selected.`);
    }
  });
}

byId("secret").addEventListener("copy", noteCopy);
byId("dismiss").addEventListener("click", () => {
  clearSecret();
  byId("new-credential").focus();
});

// "pagehide" comes before the browser freezes the page for its back button.
for (const departure of ["pagehide", "popstate", "hashchange"]) {
  addEventListener(departure, () => {
    departures += 1;
    clearSecret();
  });
}
