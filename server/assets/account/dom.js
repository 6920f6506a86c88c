// Small helpers over the document. Text only ever enters it as text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function typed(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} #${id}.`);
  return found;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => typed(id, HTMLElement);

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Tells a screen reader. @type {(text: string) => void} */
export function announce(text) {
  byId("announcer").textContent = text;
}

/** Shows a notice, or hides it when there is no text. @type {(id: string, text: string) => void} */
export function notify(id, text) {
  byId(id).hidden = !text;
  byId(id).textContent = text;
}

/** Marks one field of a form as wrong and moves to it, or marks none. @type {(form: HTMLFormElement, name: string | null) => void} */
export function blame(form, name) {
  for (const input of form.querySelectorAll("input")) {
    input.setAttribute("aria-invalid", String(input.name === name));
    if (input.name === name) input.focus();
  }
}

/**
 * Runs one task at a time for a control. Unlike `disabled`, this leaves the keyboard's focus where it is.
 * @type {(control: HTMLElement, task: () => Promise<void>) => Promise<void>}
 */
export async function whileBusy(control, task) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await task();
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/** Replaces a list's content, and gives the focus back to the control with the same id. @type {(list: HTMLElement, items: Node[]) => void} */
export function refill(list, items) {
  const focused = list.contains(document.activeElement) ? document.activeElement?.id : undefined;
  list.replaceChildren(...items);
  if (focused) document.getElementById(focused)?.focus();
}

/** @type {(title: (Node | string)[], consequence: string) => Promise<boolean>} */
export function confirmRevoking(title, consequence) {
  const dialog = typed("confirm", HTMLDialogElement);
  byId("confirm-title").replaceChildren(...title);
  byId("confirm-text").textContent = consequence;
  return new Promise((resolve) => {
    byId("confirm-yes").onclick = () => {
      resolve(true);
      dialog.close();
    };
    byId("confirm-no").onclick = () => dialog.close();
    dialog.onclose = () => resolve(false);
    dialog.showModal();
  });
}
