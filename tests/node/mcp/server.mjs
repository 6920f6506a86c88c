// The server under test, which `tests/e2e/server/conformance.rs` starts.

import assert from "node:assert/strict";

/** @param {string} name */
function variable(name) {
  const value = process.env[name];
  assert(value, `${name} is not set; run \`cargo test --test e2e conformance\``);
  return value;
}

export const endpoint = new URL(variable("MCP_URL"));

export const credentials = {
  authorization: `Bearer ${variable("GOCD_TOKEN")}`,
  "x-forgejo-token": variable("FORGEJO_TOKEN"),
};
