// An MCP host's part in a sign-in: where the browser comes back to, and what the host remembers.

/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

/** Gives the origin of a loopback server for the browser to land on. @type {(test: TestContext) => Promise<string>} */
export async function listenForCallback(test) {
  const server = createServer((_, response) => response.end("Back at the app.")).listen(0, "127.0.0.1");
  await once(server, "listening");
  test.after(() => server.close().closeAllConnections());
  const address = server.address();
  assert(address && typeof address === "object");
  return `http://127.0.0.1:${address.port}`;
}

/**
 * The `OAuthClientProvider` of either SDK. The two differ in the types of what they store.
 * @param {string} name
 * @param {string} origin
 * @param {{ documentUrl?: string, authMethod?: string }} options
 */
export function hostMemory(name, origin, { documentUrl, authMethod = "none" }) {
  /** @type {Record<string, any>} */
  const saved = {};
  /** @type {(key: string) => (value: unknown) => void} */
  const save = (key) => (value) => void (saved[key] = value);
  const redirectUrl = `${origin}/callback`;
  return {
    saved,
    redirectUrl,
    clientMetadataUrl: documentUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: authMethod },
    state: () => (saved.state = randomUUID()),
    clientInformation: () => saved.client,
    saveClientInformation: save("client"),
    tokens: () => saved.tokens,
    saveTokens: save("tokens"),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: save("verifier"),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: save("discovery"),
    redirectToAuthorization: save("authorizationUrl"),
    invalidateCredentials: (/** @type {string} */ what) => void delete saved[what],
  };
}
