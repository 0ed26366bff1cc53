// Drives the demo with @modelcontextprotocol/client 2.x: node client2.js http|stdio ORIGIN_OR_BINARY REVISION
import assert from "node:assert/strict";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { capabilities, driveDemo, info, uri, yes } from "./demo.js";

const [transport, target, revision] = process.argv.slice(2);
const transports = {
  http: () => new StreamableHTTPClientTransport(new URL("/mcp", target)),
  stdio: () => new StdioClientTransport({ command: target, args: ["demo", "--stdio"] }),
};
const modern = revision === "2026-07-28";

const client = new Client(info, { capabilities, versionNegotiation: { mode: modern ? "auto" : "legacy" } });
client.setRequestHandler("elicitation/create", yes);
const heard = new Promise((resolve) => client.setNotificationHandler("notifications/resources/updated", resolve));
await client.connect(transports[transport]());
assert.equal(client.getNegotiatedProtocolVersion(), revision);
await (modern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
await driveDemo(client, (params, options) => client.callTool(params, options), heard);
