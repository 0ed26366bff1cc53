// A server of @modelcontextprotocol/sdk 1.x that keeps state in each session: node stateful.js stdio|PORT
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { SubscribeRequestSchema, UrlElicitationRequiredError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const transports = new Map();
// Each session's GET, while it is open.
const streams = new Map();
const events = new EventEmitter().setMaxListeners(0);
let signedIn = false;

function newServer() {
  const server = new McpServer(
    { name: "stateful", version: "1" },
    { instructions: "Count before you ask.", capabilities: { logging: {}, resources: { subscribe: true } } },
  );
  const session = randomUUID();
  let count = 0;
  let subscribed = false;
  const tool = (name, inputSchema, run) => server.registerTool(name, { inputSchema }, run);

  tool("count", {}, () => text(`${++count} in ${session} of ${process.pid}`));
  tool("sessions", {}, () => text(`${transports.size} open`));
  tool("wait", { ms: z.number() }, async ({ ms }, extra) => {
    await extra.sendNotification({ method: "notifications/progress", params: { progressToken: extra._meta?.progressToken ?? 0, progress: 1 } });
    await sleep(ms, undefined, { signal: extra.signal }).catch(() => console.error("a wait was cancelled"));
    return text("waited");
  });
  // The question names no request, so over HTTP it goes on the session's GET.
  tool("ask", { about: z.string(), repeat: z.number().optional(), thenWait: z.boolean().optional() }, async (input, extra) => {
    const answer = await server.server.elicitInput({ message: input.about, requestedSchema: { type: "object", properties: { name: { type: "string" } } } });
    await extra.sendNotification({ method: "notifications/progress", params: { progressToken: extra._meta?.progressToken ?? 0, progress: 1, message: "answered" } });
    if (input.thenWait) {
      await once(extra.signal, "abort");
      console.error("an answered call was cancelled");
    }
    return text(`${input.about} is ${answer.content?.name}.`.repeat(input.repeat ?? 1));
  });
  tool("private", {}, () => {
    if (signedIn) return text("let in");
    throw new UrlElicitationRequiredError([{ mode: "url", elicitationId: "e1", url: "https://login.example.test/start", message: "Sign in first." }]);
  });
  tool("sign_in", {}, () => text((signedIn = true)));
  tool("cut", { abruptly: z.boolean() }, async ({ abruptly }, { sessionId }) => {
    while (!streams.get(sessionId)?.headersSent) await sleep(2);
    const stream = streams.get(sessionId);
    const closed = once(stream, "close");
    if (abruptly) stream.destroy();
    else transports.get(sessionId).closeStandaloneSSEStream();
    await closed;
    events.emit("cut");
    return text("cut");
  });
  tool("outlast", { cuts: z.number() }, async ({ cuts }, extra) => {
    await extra.sendNotification({ method: "notifications/progress", params: { progressToken: extra._meta.progressToken, progress: 1 } });
    for (let i = 0; i < cuts; i++) await once(events, "cut");
    return text("outlasted");
  });
  tool("touch", { uri: z.string() }, async ({ uri }) => {
    if (!subscribed) return text("nobody has subscribed");
    await server.server.sendResourceUpdated({ uri });
    return text("touched");
  });
  server.registerResource("dir", "file:///dir/", {}, (uri) => ({ contents: [{ uri: uri.href, text: "a.txt" }] }));
  server.server.setRequestHandler(SubscribeRequestSchema, () => {
    subscribed = true;
    return {};
  });
  return server;
}

async function serve(request, response) {
  const id = request.headers["mcp-session-id"];
  let transport = transports.get(id);
  if (id && !transport) return response.writeHead(404).end();
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => transports.set(opened, transport),
      onsessionclosed: (closed) => transports.delete(closed),
    });
    await newServer().connect(transport);
  }
  if (request.method === "GET") {
    streams.set(id, response);
    response.on("close", () => streams.get(id) === response && streams.delete(id));
  }
  await transport.handleRequest(request, response);
}

if (process.argv[2] === "stdio") await newServer().connect(new StdioServerTransport());
else createServer(serve).listen(Number(process.argv[2]), "127.0.0.1");
