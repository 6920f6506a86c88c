// Node finds packages only from files below this folder, so `tests/browser` imports them through here.

export { default as axe } from "axe-core";
export { chromium } from "playwright-core";

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Locator} Locator
 * @typedef {import("playwright-core").BrowserContextOptions} BrowserContextOptions
 */
