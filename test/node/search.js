// Searches, and gets shortened results, with a client that holds each to its output schema: node search.js 1.x|2.x URL
import assert from "node:assert/strict";

import * as modern from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolSchema } from "@modelcontextprotocol/sdk/types.js";

import { info } from "./demo.js";

const [line, url] = process.argv.slice(2);
const client = line === "1.x" ? new Client(info) : new modern.Client(info, { versionNegotiation: { mode: "auto" } });
const Transport = line === "1.x" ? StreamableHTTPClientTransport : modern.StreamableHTTPClientTransport;
await client.connect(new Transport(new URL(url)));
await client.listTools();
const call = (name, args) => client.callTool({ name, arguments: args });

const found = await call("search_tools", { query: "rows" });
assert.equal(ToolSchema.parse(found.structuredContent.tools[0]).name, "rows");
assert.match((await call("search_tools", { query: "" })).content[0].text, /archive/);
assert.deepEqual((await call("rows", { count: 1 })).structuredContent, { rows: [{ name: "naïve 😀" }] });
for (const cut of [await call("rows", { count: 100 }), await call("call_tool", { name: "rows", arguments: { count: 100 } })]) {
  assert.match(cut.content.at(-1).text, /narrow the request/);
}
await client.close();
console.log(`${line} took every result`);
