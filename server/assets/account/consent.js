// The page on which a user approves an app. The server has checked the request, and checks it again.

import { call, reporting, session, sessionEvents, setSession } from "./api.js";
import { byId, ignoreStrayTaps, notify, typed, whileBusy } from "./dom.js";
import { checkSession, otherTabs, startPage } from "./sign-in.js";

const form = typed("consent", HTMLFormElement);

/** @type {() => void} */
function showSession() {
  form.reset();
  notify("consent-problem", "");
  byId("services").textContent = session?.services.join(" and ") ?? "";
  ignoreStrayTaps(byId("answers"));
  if (session) byId("consent-title").focus();
}

/** An address with an app's own scheme leaves this page standing. @type {(url: string) => void} */
function returnToApp(url) {
  byId("signed-in").hidden = true;
  byId("answered").hidden = false;
  byId("answered-title").focus();
  location.replace(url);
}

/** @type {() => Promise<void>} */
async function approve() {
  /** @type {{ redirect: string }} */
  const { redirect } = await call("POST", "apps", { request: form.dataset.request, tier: new FormData(form).get("tier") });
  otherTabs.postMessage(null);
  returnToApp(redirect);
}

if (startPage(() => reporting("page-problem", checkSession))) {
  sessionEvents.addEventListener("change", showSession);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void whileBusy(form, () => reporting("consent-problem", approve));
  });
  byId("deny").addEventListener("click", () => form.hasAttribute("aria-busy") || returnToApp(form.dataset.denial ?? ""));
  // The session goes on, since ending it would end its credentials.
  byId("switch").addEventListener("click", () => setSession(null));
  // Another window can close under the pointer between the two clicks of a double click.
  addEventListener("focus", () => ignoreStrayTaps(byId("answers")));
}
