// The question before something is ended for good.

import { byId, element, ignoreStrayTaps, typed } from "./dom.js";

const dialog = typed("confirm", HTMLDialogElement);

/**
 * @param {{ title: (Node | string)[], text: string, names?: string[], yes?: string, no?: string }} question
 * @returns {Promise<boolean>}
 */
export function confirm({ title, text, names = [], yes = "Revoke", no = "Keep it" }) {
  // The second tap of a double tap may ask again, after a request of its own.
  if (dialog.open) return Promise.resolve(false);
  byId("confirm-title").replaceChildren(...title);
  byId("confirm-text").textContent = text;
  byId("confirm-names").replaceChildren(...names.map((name) => element("li", {}, element("bdi", {}, name))));
  byId("confirm-yes").textContent = yes;
  byId("confirm-no").textContent = no;
  ignoreStrayTaps(byId("confirm-answers"));
  return new Promise((resolve) => {
    byId("confirm-yes").onclick = () => {
      resolve(true);
      dialog.close();
    };
    byId("confirm-no").onclick = () => dialog.close();
    // The event is queued, so it may be that of the question before.
    dialog.onclose = () => dialog.open || resolve(false);
    dialog.showModal();
  });
}

/** Answers no, and forgets the names. @type {() => void} */
export function dropQuestion() {
  dialog.close();
  for (const id of ["confirm-title", "confirm-names"]) byId(id).replaceChildren();
}
