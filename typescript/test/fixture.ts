// The backend that the Go tests call through a real frontend. Its argument is the options of serve, as JSON.
import { setTimeout as sleep } from "node:timers/promises";
import { Backend, ToolError } from "@mcpfront/backend";
import { z } from "zod";

const counter = new Backend("counter");
let count = 0;

function add(by: number): { count: number } {
  count += by;
  counter.notify("counter://value");
  return { count };
}

counter.tool(
  "increment",
  { input: z.strictObject({ by: z.int().min(1).default(1) }), output: z.object({ count: z.int() }) },
  ({ by }) => add(by),
);
counter.resource("counter://value", { mimeType: "text/plain" }, () => String(count));
counter.template("counter://echo/{word}", {}, ({ word }) => (word === "nothing" ? undefined : `heard ${word}`));
counter.template("counter://echo/secret-{word}", { scopes: ["admin"] }, () => "the secret");
counter.prompt("greet", { input: z.object({ name: z.string() }) }, ({ name }) => `Greet ${name}`);
counter.tool("whoami", {}, (_, { caller, headers }) => ({ subject: caller.subject, tenant: headers["x-tenant"] }));
counter.tool("halfAnEmoji", {}, () => "😀".slice(0, 1));

// A run that reaches `pauseAt` waits there until it is stopped, so only another run can finish the task.
const counting = z.strictObject({ to: z.int(), pauseAt: z.int().optional() });
counter.tool("countTo", { input: counting, task: "optional" }, async ({ to, pauseAt }, call) => {
  const from = Number(call.checkpoint() ?? 0);
  call.signal.addEventListener("abort", () => console.log(`countTo stopped, cancelled: ${call.cancelled}`));
  for (let step = from + 1; step <= to; step++) {
    await call.saveCheckpoint(String(step));
    call.progress(step, to);
    if (step === pauseAt) await sleep(600_000, undefined, { signal: call.signal });
  }
  return { from, to };
});

for (const [suffix, task] of [
  ["", undefined],
  ["AsTask", "optional"],
] as const) {
  counter.tool(`reset${suffix}`, { task, destructive: true }, async (_, call) => {
    try {
      await call.confirm(`Reset the counter from ${count}?`);
      return add(-count);
    } catch (cause) {
      // A handler that wraps every error must neither lose its question nor fill the log.
      throw cause instanceof ToolError ? cause : new Error("the reset failed", { cause });
    } finally {
      console.log(`reset${suffix} has cleaned up`);
    }
  });

  // This runs until the process gets SIGUSR2.
  counter.tool(`hold${suffix}`, { task }, async (_, call) => {
    call.signal.addEventListener("abort", () => console.log(`hold${suffix} stopped, cancelled: ${call.cancelled}`));
    const released = new Promise((resolve) => process.once("SIGUSR2", resolve));
    call.progress(1, 2, "holding");
    await released;
    return add(1);
  });

  counter.tool(
    `fail${suffix}`,
    { task, input: z.strictObject({ how: z.enum(["politely", "throw", "reject", "null"]) }) },
    ({ how }) => {
      if (how === "politely") throw new ToolError("try another way");
      if (how === "throw") throw Object.assign(new Error("the database is on fire"), { password: "hunter2" });
      return Promise.reject(how === "null" ? null : new Error("the database is on fire"));
    },
  );
}

counter.tool("overrun", { task: "optional", timeoutMs: 50 }, (_, { signal }) => sleep(60_000, undefined, { signal }));

await counter.serve(JSON.parse(process.argv[2] ?? "{}"));
