// Finishes tasks of the fleet's backend with both TypeScript clients: node tasks.js URL FILE_THAT_ENDS_A_JOB
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { DEFAULT_REQUEST_TIMEOUT_MSEC } from "@modelcontextprotocol/sdk/shared/protocol.js";

import { info } from "./demo.js";

const [url, until] = process.argv.slice(2);

async function withTheExtension() {
  const tasks = new TasksClientExtension();
  const client = new Client(info, { capabilities: { elicitation: {} }, extensions: [tasks], versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  await client.listTools();
  const { kind, task } = await tasks.callTool({ name: "job", arguments: { confirm: true } });
  assert.equal(kind, "task");
  const asked = [];
  const ended = await tasks.waitFor(task.taskId, {
    async onUpdate({ inputRequests = {} }) {
      for (const [key, { params }] of Object.entries(inputRequests)) {
        asked.push(params.message);
        await tasks.update(task.taskId, { [key]: { action: "accept", content: { confirm: true } } });
      }
    },
  });
  assert.deepEqual([ended.status, asked, ended.result.structuredContent.from], ["completed", ["Go on?"], 0]);
  await client.close();
  console.log("2.x has its result");
}

// It does what a model would: it reads the text, and calls the tool that the text names.
async function without() {
  const client = new Client1(info);
  await client.connect(new Transport1(new URL(url)));
  const { tools } = await client.listTools();
  assert.ok(tools.find((tool) => tool.name === "job").outputSchema);
  setTimeout(() => writeFileSync(until, ""), DEFAULT_REQUEST_TIMEOUT_MSEC + 1000);
  const waiting = await client.callTool({ name: "job", arguments: { until } });
  const [, name, args] = waiting.content[0].text.match(/call the tool (\S+) with (\{.*?\})/);
  assert.ok(tools.some((tool) => tool.name === name));
  const result = await client.callTool({ name, arguments: JSON.parse(args) });
  assert.equal(result.structuredContent.from, 0);
  await client.close();
  console.log("1.x has its result");
}

await Promise.all([withTheExtension(), without()]);
