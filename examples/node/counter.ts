// A backend with a tool, a resource that the tool changes, and a long job that is a task.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { Server, ServerCredentials, ServerInterceptingCall, status } from "@grpc/grpc-js";
import type { ServerInterceptor } from "@grpc/grpc-js";
import { BackendService } from "./contract.ts";
import type { BackendServiceHandlers } from "./generated/mcpfront/v1/BackendService.ts";
import type { Manifest } from "./generated/mcpfront/v1/Manifest.ts";
import type { ToolResult } from "./generated/mcpfront/v1/ToolResult.ts";
import { Instance } from "./instance.ts";
import { runTask } from "./tasks.ts";
import type { Job } from "./tasks.ts";

const { values: flags } = parseArgs({
  options: {
    register: { type: "string", default: "127.0.0.1:9001" },
    host: { type: "string", default: "127.0.0.1" },
  },
});
const instance = new Instance("counter", flags.register.split(","), process.env.MCPFRONT_REGISTER_TOKEN);
const stop = new AbortController();
const json = (value: object): Buffer => Buffer.from(JSON.stringify(value));

const uri = "counter://value";
let count = 0;

const manifest: Manifest = {
  tools: [{
    name: "increment",
    description: "Adds to the counter, and returns its new value.",
    inputSchema: json({ type: "object", properties: { by: { type: "integer", minimum: 1, maximum: 1000 } }, required: ["by"] }),
  }, {
    name: "countTo",
    description: "Counts to a number, one a second.",
    inputSchema: json({ type: "object", properties: { to: { type: "integer", minimum: 0 } }, required: ["to"] }),
    annotations: { readOnly: true },
    task: "TASK_SUPPORT_OPTIONAL",
  }],
  resources: [{ uri, name: "counter", mimeType: "text/plain" }],
  keepsAddedHeaders: true,
};
const digest = createHash("sha256").update(json(manifest)).digest("hex");

async function countTo(to: number, job: Job): Promise<ToolResult> {
  const from = Number(job.checkpoint);
  for (let step = from + 1; step <= to; step++) {
    await sleep(1000, undefined, { signal: job.signal });
    job.report({ progress: step, total: to }, String(step));
  }
  return { structuredContent: json({ from, to }) };
}

// The frontend sends only what the manifest lists, with arguments that fit the schema.
const handlers: Pick<BackendServiceHandlers, "Describe" | "CallTool" | "ReadResource"> = {
  Describe(_call, done) {
    if (stop.signal.aborted) done({ code: status.UNAVAILABLE, details: "leaving" });
    else done(null, { digest, manifest });
  },
  CallTool(call) {
    const { by, to }: { by: number; to: number } = JSON.parse(call.request.arguments.toString());
    if (call.request.name === "countTo") return void runTask(instance, call, stop.signal, (job) => countTo(to, job)).catch(console.error);
    count += by;
    instance.notify(uri).catch(console.error);
    call.write({ result: { structuredContent: json({ count }) } });
    call.end();
  },
  ReadResource(call) {
    call.write({ result: { contents: [{ uri, mimeType: "text/plain", text: String(count) }] } });
    call.end();
  },
};

const checkProof: ServerInterceptor = (_method, call) =>
  new ServerInterceptingCall(call, {
    start: (next) => next({
      onReceiveMetadata(metadata, proceed) {
        if (instance.accepts(metadata)) proceed(metadata);
        else call.sendStatus({ code: status.UNAUTHENTICATED, details: "wrong instance id or secret" });
      },
    }),
  });

const server = new Server({ interceptors: [checkProof], "grpc.max_receive_message_length": 16 << 20 });
server.addService(BackendService.service, handlers);
const port = await promisify(server.bindAsync).call(server, `${flags.host}:0`, ServerCredentials.createInsecure());

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
try {
  // With no host, the frontend takes the address that the registration comes from.
  await instance.stayRegistered(`${flags.host === "0.0.0.0" ? "" : flags.host}:${port}`, digest, stop.signal);
  await sleep(1000); // Go on serving while the frontends hear of the leaving.
} catch (error) {
  console.error(`cannot register: ${error}`);
  process.exitCode = 1;
}
await promisify(server.tryShutdown).call(server);
