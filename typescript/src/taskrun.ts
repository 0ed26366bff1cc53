import { toMs, wellFormed } from "./contract.ts";
import type * as pb from "./contract.ts";
import { Bell } from "./wait.ts";

/** These are the parts of a run that the frontends may not have recorded yet. */
export type News = "request" | "progress" | "checkpoint" | "end";

/** Holds what the frontends know of one run of a task, or are to be told. It does no I/O. */
export class TaskRun {
  readonly offer: pb.TaskRun;
  readonly expiresAt: number;
  /** This stops the handler. */
  readonly stop = new AbortController();
  /** This rings at the first verdict. */
  readonly judged = new Bell();
  readonly #request: pb.CallToolRequest;
  readonly #repeatable: boolean;

  /** Whether a frontend has confirmed the run. No work is done before that. */
  recorded = false;
  /** Whether the call has ended by saying that it goes on as a task. */
  detached = false;
  /** The reason why the task may not start, if the first verdict gave one. */
  refusal: string | undefined;
  progress: pb.Progress | undefined;
  checkpoint: Buffer | undefined;
  /** A run that has ended without an outcome is released, and the frontends decide whether another instance goes on. */
  end: { outcome: pb.CallToolResponse | undefined } | undefined;

  unsent = new Set<News>();
  reportedAt = -Infinity;
  /** These ring once the next report has succeeded or failed. */
  awaitingReport: Bell[] = [];

  constructor(request: pb.CallToolRequest, offer: pb.TaskRun, tool: pb.Tool) {
    this.offer = offer;
    this.expiresAt = performance.now() + toMs(offer.ttl);
    this.checkpoint = offer.checkpoint.length > 0 ? offer.checkpoint : undefined;
    // The headers may hold the caller's token, and the frontends know the caller.
    this.#request = { ...request, call: request.call && { ...request.call, caller: null, headers: [] } };
    this.#repeatable = Boolean(tool.annotations?.readOnly || tool.annotations?.idempotent);
  }

  /** Whether another instance can safely go on with the run. */
  get movable(): boolean {
    return this.detached && !this.end && (this.#repeatable || this.checkpoint !== undefined);
  }

  /** Whether the run is working, or has a result that only this instance holds. */
  get busy(): boolean {
    return !this.end || (this.recorded && Boolean(this.end.outcome?.result));
  }

  report(news: ReadonlySet<News>): pb.TaskReport {
    const report: pb.TaskReport = { id: this.offer.id, run: this.offer.run, starting: !this.recorded && !this.end };
    if (news.has("request") && (this.recorded || !this.end)) report.request = this.#request;
    if (news.has("progress")) report.progress = this.progress;
    if (news.has("checkpoint")) report.checkpoint = this.checkpoint;
    if (news.has("end") && this.end) Object.assign(report, { outcome: this.end.outcome, released: !this.end.outcome });
    return wellFormed(report);
  }
}
