// Runs calls as tasks: reports each run to the frontends, and stops it when they say so.
import { setTimeout as sleep } from "node:timers/promises";
import type { ServerWritableStream } from "@grpc/grpc-js";
import type { CallToolRequest__Output } from "./generated/mcpfront/v1/CallToolRequest.ts";
import type { CallToolResponse } from "./generated/mcpfront/v1/CallToolResponse.ts";
import type { Progress } from "./generated/mcpfront/v1/Progress.ts";
import type { TaskReport } from "./generated/mcpfront/v1/TaskReport.ts";
import type { ToolResult } from "./generated/mcpfront/v1/ToolResult.ts";
import type { Instance } from "./instance.ts";

/** What a task's work is given. */
export interface Job {
  /** Fires when the work is to stop. */
  signal: AbortSignal;
  /** The latest checkpoint of an earlier run, or empty. */
  checkpoint: string;
  /** Says how far the work has come, and from where another instance may go on. */
  report(progress: Progress, checkpoint: string): void;
}

type Call = ServerWritableStream<CallToolRequest__Output, CallToolResponse>;

const failure = (text: string): ToolResult => ({ isError: true, content: [{ text }] });

/** Serves a call with `work`, as a task if the frontend offers that. When `leaving` fires, another instance takes the task over. */
export async function runTask(instance: Instance, call: Call, leaving: AbortSignal, work: (job: Job) => Promise<ToolResult>): Promise<void> {
  const { task } = call.request;
  const end = (response: CallToolResponse): void => {
    call.write(response);
    call.end();
  };
  if (!task) {
    const cancelled = new AbortController();
    call.on("cancelled", () => cancelled.abort());
    return end({ result: await work({ signal: cancelled.signal, checkpoint: "", report() {} }).catch(() => failure("the call failed")) });
  }
  // The headers may hold the caller's token, and stay here.
  const request = { ...call.request, call: { ...call.request.call, headers: [] } };
  const latest: TaskReport = { id: task.id, run: task.run };

  const first = await instance.reportTask({ ...latest, starting: true, request });
  if (first?.kind === "TASK_VERDICT_KIND_FORGET" || first?.kind === "TASK_VERDICT_KIND_CANCELLED") return end({ event: { taskStarted: {} } });
  if (first?.kind !== "TASK_VERDICT_KIND_RECORDED") {
    latest.outcome = { result: failure(first?.refusal || "the task was not started; try again later") };
    end(task.run === 1 ? latest.outcome : { event: { refusal: { kind: "REFUSAL_KIND_UNAVAILABLE" } } });
    // The first report may have been recorded without an answer.
    if (!first && task.run === 1) await instance.reportTask(latest);
    return;
  }
  end({ event: { taskStarted: {} } });

  const told = new AbortController();
  let wake = new AbortController();
  const change = (news: TaskReport): void => {
    Object.assign(latest, news);
    wake.abort();
  };
  const signal = AbortSignal.any([told.signal, leaving]);
  work({ signal, checkpoint: task.checkpoint.toString(), report: (progress, checkpoint) => change({ progress, checkpoint: Buffer.from(checkpoint) }) }).then(
    (result) => change({ outcome: { result } }),
    (error: unknown) => {
      if (!signal.aborted) console.error(error);
      change(signal.aborted ? { released: true } : { outcome: { result: failure("the task failed") } });
    },
  );

  const pause = Math.min(1000, ((task.lease?.seconds ?? 0) * 1000 + (task.lease?.nanos ?? 0) / 1e6) / 3);
  const expires = Date.now() + (task.ttl?.seconds ?? 0) * 1000;
  let sent: TaskReport = {};
  for (let lost = false; Date.now() < expires; ) {
    wake = new AbortController();
    // A report with nothing new only renews the lease, which costs a frontend far less.
    const news = Object.fromEntries(Object.entries(latest).filter(([key, value]) => lost || value !== sent[key as keyof TaskReport]));
    const snapshot = { ...latest };
    const verdict = await instance.reportTask({ ...news, id: task.id, run: task.run, request: lost ? request : undefined });
    if (verdict?.kind === "TASK_VERDICT_KIND_RECORDED") [sent, lost] = [snapshot, false];
    else if (verdict?.kind === "TASK_VERDICT_KIND_SEND_ALL") lost = true;
    else if (verdict || (leaving.aborted && snapshot.released)) break;
    await sleep(pause, undefined, { signal: wake.signal }).catch(() => {}); // It rejects when there is news.
  }
  told.abort();
}
