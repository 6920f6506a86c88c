// Node finds packages only from files below this folder, so `tests/browser` imports them through here.

export { default as axe } from "axe-core";
export { chromium } from "playwright-core";
// Playwright drives only its own build of Firefox.
export { default as puppeteer } from "puppeteer-core";
export { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
export { StreamableHTTPClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
export { Client as Client2, StreamableHTTPClientTransport as Transport2 } from "@modelcontextprotocol/client";

/**
 * @typedef {import("playwright-core").Browser} Browser
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Locator} Locator
 * @typedef {import("playwright-core").BrowserContextOptions} BrowserContextOptions
 */
