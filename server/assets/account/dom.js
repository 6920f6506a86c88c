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

/** @type {(row: Element) => void} */
export function focusRow(row) {
  if (!(row instanceof HTMLElement)) return;
  row.tabIndex = -1;
  row.focus();
}

/**
 * Replaces a list's rows, and keeps the keyboard's place: the same control, else its row, else the row now in that position.
 * @type {(list: HTMLElement, rows: HTMLElement[], whenEmpty: HTMLElement) => void}
 */
export function refill(list, rows, whenEmpty) {
  const focusedId = document.activeElement?.id;
  const index = [...list.children].findIndex((row) => row.contains(document.activeElement));
  const rowId = list.children[index]?.id;
  list.replaceChildren(...rows);
  if (index < 0) return;
  const same = [focusedId, rowId].map((id) => (id ? document.getElementById(id) : null)).find((found) => found);
  if (same instanceof HTMLButtonElement) same.focus({ preventScroll: true });
  else focusRow(same ?? rows[index] ?? rows.at(-1) ?? whenEmpty);
}

/** Longer than the gap in a double tap or a double click. */
const STRAY_TAP_MS = 600;

/** Keeps a tap that was aimed at what stood here before from pressing these buttons. Keys work at once. @type {(buttons: HTMLElement) => void} */
export function ignoreStrayTaps(buttons) {
  buttons.classList.add("settling");
  clearTimeout(Number(buttons.dataset.timer));
  buttons.dataset.timer = String(setTimeout(() => buttons.classList.remove("settling"), STRAY_TAP_MS));
}
