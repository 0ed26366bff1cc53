// Prints what @modelcontextprotocol/sdk 1.x, which checks every field, keeps of a server: node strict1.js URL
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { info } from "./demo.js";

const client = new Client(info);
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const { resources } = await client.listResources();
const { resourceTemplates } = await client.listResourceTemplates();
const { content } = await client.callTool({ name: "dated" });
for (const { name, text, annotations } of [...resources, ...resourceTemplates, ...content]) {
  console.log(`${name ?? text} is ${annotations.lastModified}.`);
}
await client.close();
