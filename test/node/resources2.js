// Lists every resource with @modelcontextprotocol/client 2.x, and prints their number: node resources2.js URL
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { info } from "./demo.js";

const client = new Client(info, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const { resources } = await client.listResources();
console.log(`listed ${new Set(resources.map(({ uri }) => uri)).size} resources`);
await client.close();
