// The apps that the owner connected with OAuth.

/** @import { App } from "./api.js" */
import { call, endpoint, reporting } from "./api.js";
import { timeElement } from "./clock.js";
import { confirm } from "./confirm.js";
import { announce, byId, element, refill } from "./dom.js";
import { Paged, listsChanged } from "./paged.js";

const TIERS = { readonly: "Read only", actions: "Read and act", full: "Full access" };

/** @type {Paged<App>} */
export const apps = new Paged("apps", () => {
  refill(byId("apps"), apps.items.map(appItem), byId("apps-title"));
  byId("no-apps").hidden = !apps.isEmpty;
});

/** @type {(app: App) => HTMLElement} */
function appItem(app) {
  const button = element("button", { id: `revoke-${app.id}`, type: "button", class: "small danger", "aria-label": `Revoke ${app.client_name}` }, "Revoke");
  button.addEventListener("click", () => reporting("apps-problem", () => revoke(app)));
  const { protocol, host } = new URL(app.redirect_uri);
  const use = app.last_used_at ? ["last used ", timeElement(app.last_used_at)] : ["never used"];
  const about = element(
    "div",
    {},
    element("bdi", {}, app.client_name),
    " ",
    element("span", { class: app.tier === "readonly" ? "badge" : "badge asked" }, TIERS[app.tier]),
    element("p", { class: "hint" }, `At ${protocol.startsWith("http") ? host : `${protocol}//${host}`}, approved `, timeElement(app.created_at), ", ", ...use, ", ends ", timeElement(app.expires_at)),
  );
  return element("li", {}, about, button);
}

/** @type {(app: App) => Promise<void>} */
async function revoke(app) {
  const title = ["Revoke ", element("bdi", {}, app.client_name), "?"];
  if (!(await confirm({ title, text: "It loses access at once, until you approve it again." }))) return;
  await call("DELETE", `apps/${app.id}`);
  apps.change((items) => items.filter((item) => item.id !== app.id));
  announce(`Revoked ${app.client_name}.`);
  listsChanged();
}

document.getElementById("endpoint")?.append(endpoint());
