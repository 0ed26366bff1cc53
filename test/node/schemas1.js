// Lists the tools with @modelcontextprotocol/sdk 1.x, calls each, and prints what it got: node schemas1.js URL
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { info } from "./demo.js";

const client = new Client(info);
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
for (const { name, inputSchema, outputSchema } of (await client.listTools()).tools) {
  const { structuredContent } = await client.callTool({ name, arguments: { data: [1] } });
  console.log(JSON.stringify([inputSchema.properties, outputSchema.properties, structuredContent]));
}
await client.close();
