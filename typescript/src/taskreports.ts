import { status } from "@grpc/grpc-js";
import { assumedLeaseMs, TaskService, toMs } from "./contract.ts";
import type * as pb from "./contract.ts";
import type { Failover } from "./failover.ts";
import { reasons } from "./round.ts";
import type { News, TaskRun } from "./taskrun.ts";
import { Bell } from "./wait.ts";

// A request stops growing at any of these, so that it is answered soon.
const maxReports = 1000;
const maxReportsWithNews = 200;
const maxReportBytes = 1 << 20;

interface Sent {
  run: TaskRun;
  news: Set<News>;
  report: pb.TaskReport;
  awaiting: Bell[];
}

/** Holds an instance's runs until the frontends tell it to forget them, and reports them in batches. */
export class TaskReports {
  readonly runs = new Set<TaskRun>();
  leaseMs = assumedLeaseMs;
  /** Whether the last request has failed. */
  failing = false;
  /** This holds the last run that was added of each task, by the task's id. */
  readonly #latest = new Map<string, TaskRun>();
  /** These are the runs whose reports are due, the longest waiting first. */
  readonly #due = new Set<TaskRun>();
  readonly #bell = new Bell();
  #inFlight: Sent[] = [];

  /** Whether a change has yet to be recorded. */
  get pending(): boolean {
    return this.#inFlight.some(({ news }) => news.size > 0) || [...this.#due].some((run) => run.unsent.size > 0);
  }

  add(run: TaskRun): void {
    // An earlier run must not record its question again once that has been answered.
    const earlier = this.#latest.get(run.offer.id);
    if (earlier && earlier.offer.run < run.offer.run) this.#forget(earlier, reasons.moved);
    this.#latest.set(run.offer.id, run);
    this.runs.add(run);
    this.leaseMs = Math.max(toMs(run.offer.lease), 0) || assumedLeaseMs;
    this.enqueue(run, "request");
  }

  /** Makes a run's report due. */
  enqueue(run: TaskRun, ...news: News[]): void {
    for (const part of news) run.unsent.add(part);
    if (!this.runs.has(run)) return;
    this.#due.add(run);
    this.#bell.ring();
  }

  /** Reports until `stop` fires. It is apart from the lease, so that a large result never holds up a renewal. */
  async run(instance: pb.Instance, frontends: Failover, stop: AbortSignal): Promise<void> {
    for (let renewAt = 0; !stop.aborted;) {
      if (performance.now() >= renewAt) renewAt = performance.now() + this.#renewAll();
      const batch = (this.#inFlight = this.#take());
      if (batch.length === 0) {
        await this.#bell.wait(this.runs.size > 0 ? renewAt - performance.now() : Infinity, stop);
        continue;
      }
      const request = { instance, reports: batch.map(({ report }) => report) };
      const { response, error } = await frontends.ask<pb.ReportTasksResponse>(
        ({ tasks }, ...rest) => tasks.reportTasks(request, ...rest),
        this.leaseMs,
        stop,
      );
      this.#settle(batch, response?.verdicts.length === batch.length ? response.verdicts : undefined);
      if (this.failing)
        await frontends.failed(
          error ?? { code: status.INTERNAL, message: "the verdicts do not match the reports" },
          stop,
        );
      else frontends.succeeded();
    }
  }

  /** Makes every report due, and returns how long to wait before the next time. */
  #renewAll(): number {
    for (const run of this.runs) {
      if (performance.now() > run.expiresAt) this.#forget(run, reasons.cancelled);
      else this.#due.add(run);
    }
    // A cancellation reaches a run with its next verdict, so few runs are reported more often than their lease needs.
    return Math.min(this.leaseMs / 3, 1000 * (1 + Math.floor(this.runs.size / maxReports)));
  }

  #take(): Sent[] {
    const batch: Sent[] = [];
    let [bytes, withNews] = [0, 0];
    for (const run of this.#due) {
      if (batch.length === maxReports || withNews === maxReportsWithNews || bytes >= maxReportBytes) break;
      const report = run.report(run.unsent);
      batch.push({ run, report, news: run.unsent, awaiting: run.awaitingReport });
      if (run.unsent.size > 0) {
        bytes += TaskService.service.ReportTasks.requestSerialize({ reports: [report] }).length;
        withNews++;
        run.reportedAt = performance.now();
      }
      run.unsent = new Set();
      run.awaitingReport = [];
      this.#due.delete(run);
    }
    return batch;
  }

  /** The verdicts are undefined if the request has failed. */
  #settle(batch: Sent[], verdicts: pb.TaskVerdict[] | undefined): void {
    this.#inFlight = [];
    this.failing = !verdicts;
    for (const [index, { run, news, awaiting }] of batch.entries()) {
      const verdict = verdicts?.[index];
      if (verdict) this.#apply(run, news, verdict);
      else this.enqueue(run, ...news);
      for (const bell of awaiting) bell.ring();
    }
  }

  #apply(run: TaskRun, sent: Set<News>, verdict: pb.TaskVerdict): void {
    switch (verdict.kind) {
      case "TASK_VERDICT_KIND_RECORDED":
        break;
      case "TASK_VERDICT_KIND_CANCELLED":
        this.#forget(run, reasons.cancelled);
        break;
      case "TASK_VERDICT_KIND_REFUSED":
        if (!run.recorded) run.refusal = verdict.refusal || "the task was refused";
        this.#forget(run, reasons.moved);
        break;
      case "TASK_VERDICT_KIND_FORGET":
        this.#forget(run, reasons.moved);
        break;
      default:
        if (run.end && !run.recorded) return this.#forget(run, reasons.moved);
        run.unsent = new Set(["request", "progress", "checkpoint", "end"]);
        // If all was sent already, it is sent again only with the next renewal.
        if (!sent.has("request")) this.enqueue(run);
        return;
    }
    run.recorded = true;
    run.judged.ring();
  }

  #forget(run: TaskRun, reason: Error): void {
    this.runs.delete(run);
    this.#due.delete(run);
    if (this.#latest.get(run.offer.id) === run) this.#latest.delete(run.offer.id);
    run.stop.abort(reason);
  }
}
