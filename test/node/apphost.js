// A host of MCP Apps, made of the official SDK's parts. It loads the app of each tool at the
// URL in the first argument, and plays that app's call of the tool in the second.
import { Client, InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { App } from "@modelcontextprotocol/ext-apps";
import { AppBridge, RESOURCE_MIME_TYPE, getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";

const [url, name] = process.argv.slice(2);
const info = { name: "test", version: "1" };
const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } };

for (const mode of ["auto", "legacy"]) {
  const client = new Client(info, { capabilities, versionNegotiation: { mode } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const seen = [client.getNegotiatedProtocolVersion(), ...Object.keys(client.getServerCapabilities().extensions)];
  for (const tool of (await client.listTools()).tools) {
    const [page] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;
    seen.push(tool.name, page.mimeType, page.text.slice(0, 15));
  }

  const [hostEnd, appEnd] = InMemoryTransport.createLinkedPair();
  await new AppBridge(client, info, { serverTools: {} }).connect(hostEnd);
  const app = new App(info, {}, { autoResize: false });
  await app.connect(appEnd);
  seen.push(...Object.keys((await app.callServerTool({ name, arguments: {} })).structuredContent));
  console.log(seen.join(" "));
  await app.close();
  await client.close();
}
