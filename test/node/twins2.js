// Opens "listen:0" with each of two 2.x clients, and closes the first: node twins2.js URL URI
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { info } from "./demo.js";

const [url, uri] = process.argv.slice(2);
const clients = [0, 1].map(() => new Client(info, { versionNegotiation: { mode: "auto" } }));
const listeners = [];
for (const client of clients) {
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => console.log("heard", params.uri));
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  listeners.push(await client.listen({ resourceSubscriptions: [uri] }));
}
await listeners[0].close();
console.log("closed the first");
console.log("the second ended:", await listeners[1].closed);
process.exit(1);
