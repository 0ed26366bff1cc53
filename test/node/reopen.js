// Holds a legacy session whose GET stream keeps ending, and prints what it hears: node reopen.js 1|2 REVISION URL
import * as two from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [major, revision, url] = process.argv.slice(2);
const sdk = major === "2" ? two : { Client, StreamableHTTPClientTransport };

const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "legacy" } });
client.onerror = (error) => console.log("failed:", error);
client.fallbackNotificationHandler = async ({ params }) => console.log("heard", params?.uri);
await client.connect(
  new sdk.StreamableHTTPClientTransport(new URL(url), {
    reconnectionOptions: { initialReconnectionDelay: 1, maxReconnectionDelay: 1, reconnectionDelayGrowFactor: 1, maxRetries: 2 },
    // The 1.x client has no option for the revision that it asks for.
    fetch: (to, init) => fetch(to, { ...init, body: init.body?.replace(/"protocolVersion":"[^"]*"/, `"protocolVersion":"${revision}"`) }),
  }),
);
await client.subscribeResource({ uri: "note://a" });
console.log("subscribed");
