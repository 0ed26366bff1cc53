// Drives the demo with @modelcontextprotocol/sdk 1.x: node sdk1.js http|sse|stdio ORIGIN_OR_BINARY
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

import { capabilities, driveDemo, info, uri, yes } from "./demo.js";

const [transport, target] = process.argv.slice(2);
const transports = {
  http: () => new StreamableHTTPClientTransport(new URL("/mcp", target)),
  sse: () => new SSEClientTransport(new URL("/sse", target)),
  stdio: () => new StdioClientTransport({ command: target, args: ["demo", "--stdio"] }),
};

const client = new Client(info, { capabilities });
client.setRequestHandler(ElicitRequestSchema, yes);
const heard = new Promise((resolve) => client.setNotificationHandler(ResourceUpdatedNotificationSchema, resolve));
await client.connect(transports[transport]());
await client.subscribeResource({ uri });
await driveDemo(client, (params, options) => client.callTool(params, undefined, options), heard);
