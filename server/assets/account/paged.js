// A list that the server gives a page at a time.

import { Outdated, call, reporting } from "./api.js";
import { announce, byId, focusRow, notify, whileBusy } from "./dom.js";

/** @template Item */
export class Paged {
  /** @type {Item[]} */
  items = [];
  /** False until the server has answered, so that "could not load" never shows as "none". */
  loaded = false;
  /** @type {number | null} */
  #cursor = null;
  /** Counts the changes made on this side. A reply that was asked for before one is dropped. */
  #round = 0;
  /** Loads run one after the other, so that each starts from the rows that the last one left. @type {Promise<unknown>} */
  #lastLoad = Promise.resolve();
  #name;
  #render;

  /**
   * @param {string} name the route, which also names the list's button, title and notice
   * @param {() => void} render
   */
  constructor(name, render) {
    this.#name = name;
    this.#render = render;
    const more = byId(`more-${name}`);
    more.addEventListener("click", () => whileBusy(more, () => reporting(`${name}-problem`, () => this.#inTurn(() => this.#loadMore()))));
  }

  /** @returns {boolean} */
  get hasMore() {
    return this.#cursor !== null;
  }

  /** @returns {boolean} */
  get isEmpty() {
    return this.loaded && this.items.length === 0 && !this.hasMore;
  }

  /** @returns {void} */
  clear() {
    this.#round += 1;
    this.#lastLoad = Promise.resolve();
    this.loaded = false;
    notify(`${this.#name}-problem`, "");
    this.#show([], null);
  }

  /**
   * Shows a change that the server has confirmed, whether or not the next reload works.
   * @param {(items: Item[]) => Item[]} edit
   * @returns {void}
   */
  change(edit) {
    this.#round += 1;
    this.#show(edit(this.items), this.#cursor);
  }

  /** Starts over, and loads as many rows as there were. @returns {Promise<void>} */
  reload() {
    return this.#inTurn(async () => {
      let page = await this.#fetch(null);
      const items = page.items;
      while (page.next_cursor !== null && items.length < this.items.length) {
        page = await this.#fetch(page.next_cursor);
        items.push(...page.items);
      }
      this.loaded = true;
      notify(`${this.#name}-problem`, "");
      this.#show(items, page.next_cursor);
    });
  }

  /** @returns {Promise<void>} */
  async #loadMore() {
    if (!this.hasMore) return;
    const page = await this.#fetch(this.#cursor);
    this.#show([...this.items, ...page.items], page.next_cursor);
    announce(`Loaded ${page.items.length} more.`);
  }

  /**
   * @param {() => Promise<void>} load
   * @returns {Promise<void>}
   */
  #inTurn(load) {
    const turn = this.#lastLoad.then(load);
    this.#lastLoad = turn.catch(() => undefined);
    return turn;
  }

  /**
   * @param {number | null} cursor
   * @returns {Promise<{ items: Item[], next_cursor: number | null }>}
   */
  async #fetch(cursor) {
    const round = this.#round;
    const page = await call("GET", cursor === null ? this.#name : `${this.#name}?cursor=${cursor}`);
    if (round !== this.#round) throw new Outdated();
    return page;
  }

  /**
   * @param {Item[]} items
   * @param {number | null} cursor
   * @returns {void}
   */
  #show(items, cursor) {
    const more = byId(`more-${this.#name}`);
    const [hadFocus, before] = [document.activeElement === more, this.items.length];
    this.items = items;
    this.#cursor = cursor;
    more.hidden = !this.hasMore;
    this.#render();
    if (!hadFocus || !more.hidden) return;
    // The button is gone, so the keyboard goes on from where the new rows begin.
    const rows = byId(this.#name).querySelectorAll("tbody tr, li");
    focusRow(rows[before] ?? rows[rows.length - 1] ?? byId(`${this.#name}-title`));
  }
}

/** Fires "change" when the server's lists may differ from those shown. */
export const listEvents = new EventTarget();

/** @type {() => void} */
export function listsChanged() {
  listEvents.dispatchEvent(new Event("change"));
}
