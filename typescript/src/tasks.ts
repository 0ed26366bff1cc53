import { setImmediate as nextTurn } from "node:timers/promises";
import { BackendService } from "./contract.ts";
import type * as pb from "./contract.ts";
import type { Offers } from "./offers.ts";
import { reasons } from "./round.ts";
import type { Outcome, Round } from "./round.ts";
import { TaskReports } from "./taskreports.ts";
import { TaskRun } from "./taskrun.ts";
import { errorResult } from "./tool.ts";
import { Bell } from "./wait.ts";

/** This is how long a call waits for a frontend to record it as a task. */
const startPatienceMs = 5000;
/** This is the least time between two reports that only progress has caused. */
const progressIntervalMs = 250;
const maxStatusBytes = 1024;

type ToolOutcome = Outcome<pb.ToolResult>;

const started: ToolOutcome = { event: { taskStarted: {} } };
const notBegun: ToolOutcome = {
  event: { refusal: { kind: "REFUSAL_KIND_UNAVAILABLE", message: "the run has not begun" } },
};
const notRecorded = errorResult(
  "the task was not started: no frontend could record it, as happens while Redis is down or full; try again later",
);

/** Runs calls as tasks, and hands them over at the shutdown. */
export class Tasks {
  readonly reports = new TaskReports();
  readonly #offers: Offers;
  #leaving = false;

  constructor(offers: Offers) {
    this.#offers = offers;
  }

  /** Whether a run is working, or has a result that no frontend has recorded. */
  get busy(): boolean {
    return [...this.reports.runs].some((run) => run.busy);
  }

  /**
   * Serves a tool's call, as a task if the frontend offers that. It returns the outcome of the call, which the task
   * outlives.
   */
  async serve(round: Round, request: pb.CallToolRequest): Promise<ToolOutcome> {
    const tool = this.#offers.tools.get(request.name);
    if (!request.task || !tool) return this.#offers.callTool(round, request.name, request.arguments);
    const run = new TaskRun(request, request.task, tool.declared);
    this.reports.add(run);
    // Only the first run has a client that waits, and that can be told that nothing has happened.
    if (run.offer.run === 1) {
      await run.judged.wait(startPatienceMs, round.signal);
      if (run.refusal) return errorResult(run.refusal);
      if (!run.recorded || round.signal.aborted) {
        this.#finish(run, notRecorded); // A frontend may have recorded the run without its answer arriving.
        return notRecorded;
      }
    }
    run.detached = true;
    void this.#work(run, round, request, tool.timeoutMs);
    return started;
  }

  /** Stops the runs that another instance can go on with. The others may use the drain to finish. */
  beginLeaving(): void {
    this.#leaving = true;
    for (const run of this.reports.runs) this.#handOverIfLeaving(run);
  }

  /** Ends the runs that have outlasted the drain, and counts them. */
  releaseAll(): number {
    const working = [...this.reports.runs].filter((run) => !run.end);
    for (const run of working) {
      run.stop.abort(reasons.moved);
      this.#finish(run, undefined);
    }
    return working.length;
  }

  async #work(run: TaskRun, call: Round, request: pb.CallToolRequest, timeoutMs: number | undefined): Promise<void> {
    // The call's answer goes out before a handler can keep the thread busy.
    await nextTurn();
    if (!run.recorded) await run.judged.wait(Infinity, run.stop.signal);
    if (!run.recorded) return this.#finish(run, notBegun);
    this.#handOverIfLeaving(run);
    const timer =
      timeoutMs === undefined ? undefined : setTimeout(() => this.#stop(run, reasons.timedOut), timeoutMs).unref();
    const round: Round = {
      ...call,
      signal: run.stop.signal,
      progress: (progress) => this.#setProgress(run, progress),
      task: {
        checkpoint: () => run.checkpoint?.toString(),
        saveCheckpoint: (checkpoint) => this.#saveCheckpoint(run, checkpoint),
      },
    };
    const outcome = await this.#offers.callTool(round, request.name, request.arguments);
    clearTimeout(timer);
    this.#finish(run, reportable(run, outcome));
  }

  #setProgress(run: TaskRun, progress: pb.Progress): void {
    const message = Buffer.from(progress.message?.slice(0, maxStatusBytes) ?? "").toString("utf8", 0, maxStatusBytes);
    run.progress = { ...progress, message };
    run.unsent.add("progress");
    if (performance.now() - run.reportedAt >= progressIntervalMs) this.reports.enqueue(run);
  }

  async #saveCheckpoint(run: TaskRun, checkpoint: string): Promise<void> {
    run.checkpoint = Buffer.from(checkpoint);
    this.reports.enqueue(run, "checkpoint");
    this.#handOverIfLeaving(run);
    // While reports fail, a task goes on without them.
    if (this.reports.failing) return nextTurn();
    const attempted = new Bell();
    run.awaitingReport.push(attempted);
    await attempted.wait(Infinity, run.stop.signal);
  }

  #handOverIfLeaving(run: TaskRun): void {
    if (this.#leaving && run.movable) this.#stop(run, reasons.moved);
  }

  #stop(run: TaskRun, reason: Error): void {
    if (run.stop.signal.aborted) return;
    run.stop.abort(reason);
    // A handler that ignores its signal must not keep its task from moving or ending.
    setTimeout(() => this.#finish(run, reportable(run, undefined)), this.reports.leaseMs / 2).unref();
  }

  /** Ends a run. Only the first call counts. */
  #finish(run: TaskRun, outcome: ToolOutcome): void {
    if (run.end) return;
    run.end = { outcome };
    this.reports.enqueue(run, "end");
  }
}

/**
 * Returns the outcome that the frontends are to record. It is undefined for a run that was stopped before it had a
 * result.
 */
function reportable(run: TaskRun, outcome: ToolOutcome): ToolOutcome {
  const { aborted, reason } = run.stop.signal;
  if (aborted && (!outcome?.result || outcome.result.isError)) {
    return reason === reasons.timedOut ? errorResult(`${reasons.timedOut.message}; its outcome is unknown`) : undefined;
  }
  const limit = run.offer.maxOutcomeBytes;
  if (outcome && BackendService.service.CallTool.responseSerialize(outcome).length > limit) {
    return errorResult(`the task ran, but its result is over the limit of ${limit} bytes (max_message_bytes)`);
  }
  return outcome;
}
