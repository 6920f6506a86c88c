// A list that the server gives a page at a time.

import { call, reporting } from "./api.js";
import { announce, byId, notify, whileBusy } from "./dom.js";

/** @template Item */
export class Paged {
  /** @type {Item[]} */
  items = [];
  /** False until the server has answered, so that "could not load" never shows as "none". */
  loaded = false;
  /** @type {number | null} */
  #cursor = null;
  /** Counts the times the list started over; a page asked for before then is dropped. */
  #round = 0;
  #name;
  #render;

  /**
   * @param {string} name the route, which also names the list's button and title
   * @param {() => void} render
   */
  constructor(name, render) {
    this.#name = name;
    this.#render = render;
    const more = byId(`more-${name}`);
    more.addEventListener("click", () => whileBusy(more, () => reporting("page-problem", () => this.#loadMore())));
  }

  /** @returns {boolean} */
  get hasMore() {
    return this.#cursor !== null;
  }

  /** @returns {void} */
  clear() {
    this.#round += 1;
    this.loaded = false;
    this.#show([], null);
  }

  /** Starts over, and loads as many rows as there were. @returns {Promise<void>} */
  async reload() {
    const round = (this.#round += 1);
    let page = await this.#fetch(null);
    const items = page.items;
    while (page.next_cursor !== null && items.length < this.items.length) {
      page = await this.#fetch(page.next_cursor);
      items.push(...page.items);
    }
    if (round !== this.#round) return;
    this.loaded = true;
    this.#show(items, page.next_cursor);
  }

  /** @returns {Promise<void>} */
  async #loadMore() {
    notify("page-problem", "");
    const [round, cursor] = [this.#round, this.#cursor];
    const page = await this.#fetch(cursor);
    if (round !== this.#round || cursor !== this.#cursor) return;
    if (page.next_cursor === null) byId(`${this.#name}-title`).focus({ preventScroll: true });
    this.#show([...this.items, ...page.items], page.next_cursor);
    announce(`Loaded ${page.items.length} more.`);
  }

  /**
   * @param {number | null} cursor
   * @returns {Promise<{ items: Item[], next_cursor: number | null }>}
   */
  #fetch(cursor) {
    return call("GET", cursor === null ? this.#name : `${this.#name}?cursor=${cursor}`);
  }

  /**
   * @param {Item[]} items
   * @param {number | null} cursor
   * @returns {void}
   */
  #show(items, cursor) {
    this.items = items;
    this.#cursor = cursor;
    byId(`more-${this.#name}`).hidden = !this.hasMore;
    this.#render();
  }
}

/** Fires "change" when the server's lists may differ from those shown. */
export const listEvents = new EventTarget();

/** @type {() => void} */
export function listsChanged() {
  listEvents.dispatchEvent(new Event("change"));
}
