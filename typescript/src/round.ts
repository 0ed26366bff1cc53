// Runs a handler, and decides what the client learns of how it ended.
import { randomBytes } from "node:crypto";
import { inspect } from "node:util";
import { Confirmations } from "./confirm.ts";
import { fromJson } from "./contract.ts";
import type * as pb from "./contract.ts";
import { DeclinedError, ToolError } from "./errors.ts";
import type { Call, Logger } from "./types.ts";

const maxCheckpointBytes = 256 << 10;
/** An error's causes are followed this far. */
const maxCauses = 3;

/** These are the reasons with which a handler's signal fires. */
export const reasons = {
  cancelled: new DOMException("the call was cancelled, or its time ran out", "AbortError"),
  moved: new DOMException("the task is over here, and may go on on another instance", "AbortError"),
  asked: new DOMException("the user is being asked, and the handler runs again with the answer", "AbortError"),
  ended: new DOMException("the call has ended", "AbortError"),
  timedOut: new DOMException("the task did not finish within the tool's time limit", "TimeoutError"),
};

/** One run of a handler. A call has another after each question, and a task also after it has moved. */
export interface Round {
  call: Pick<pb.Call, "caller" | "headers" | "state" | "inputResponses"> | null;
  signal: AbortSignal;
  progress(progress: pb.Progress): void;
  /** Gets the cause of a failure, and returns the reference for the client. */
  fail(subject: string, error: unknown): string;
  task?: { checkpoint(): string | undefined; saveCheckpoint(checkpoint: string): Promise<void> };
}

/** This is how a round ends. It is undefined if the handler gave up because its signal fired. */
export type Outcome<Result> = { result: Result; event?: never } | { event: pb.Event; result?: never } | undefined;

/** Runs `handle`, whose undefined means that the subject does not exist. The promise never rejects. */
export async function run<Result>(
  round: Round,
  subject: string,
  handle: (call: Call) => Promise<Result | undefined>,
): Promise<Outcome<Result>> {
  const over = new AbortController();
  const stop = () => over.abort(round.signal.reason);
  if (round.signal.aborted) return undefined;
  round.signal.addEventListener("abort", stop);

  let question: pb.Event | undefined;
  const ask = (event: pb.Event): void => {
    question = event;
    over.abort(reasons.asked);
  };
  const outcome = await handle(newCall(round, over.signal, ask))
    .then((result) => (result === undefined ? notFound(subject) : { result }))
    .catch((error: unknown) => translate(round, over.signal, subject, error))
    .catch(() => ({ event: { failure: { reference: round.fail(subject, "an error that cannot be read") } } }));
  round.signal.removeEventListener("abort", stop);
  over.abort(reasons.ended);
  // The question goes out only now, so that the next round never meets a lock that this one still holds. Nothing
  // that the handler has returned or thrown since it asked can replace the question.
  return question ? { event: question } : outcome;
}

const notFound = (subject: string): { event: pb.Event } => ({
  event: { refusal: { kind: "REFUSAL_KIND_NOT_FOUND", message: `there is no ${subject}` } },
});

function translate(
  round: Round,
  signal: AbortSignal,
  subject: string,
  error: unknown,
): { event: pb.Event } | undefined {
  if (error instanceof ToolError)
    return { event: { refusal: { kind: "REFUSAL_KIND_INVALID_PARAMS", message: error.message } } };
  if (signal.aborted && isAbort(error, signal.reason, maxCauses)) return undefined;
  return { event: { failure: { reference: round.fail(subject, error) } } };
}

/** Reports whether an error, or one that it wraps, only says that a signal has fired. */
function isAbort(error: unknown, reason: unknown, causes: number): boolean {
  if (!(error instanceof Error)) return false;
  return error === reason || error.name === "AbortError" || (causes > 0 && isAbort(error.cause, reason, causes - 1));
}

/** Logs a failure under a new reference, and returns that. */
export function logFailure(logger: Logger, subject: string, error: unknown): string {
  const reference = randomBytes(6).toString("hex");
  logger.error(`${subject} failed, reference ${reference}: ${explain(error, maxCauses)}`);
  return reference;
}

/** An error's other fields are left out. Those of an HTTP client's errors hold the request, with its credentials. */
function explain(error: unknown, causes: number): string {
  if (!(error instanceof Error)) return inspect(error, { depth: -1, customInspect: false });
  const cause = error.cause !== undefined && causes > 0 ? `\ncaused by ${explain(error.cause, causes - 1)}` : "";
  return (error.stack ?? error.message) + cause;
}

function newCall(round: Round, signal: AbortSignal, ask: (question: pb.Event) => void): Call {
  const { issuer = "", subject = "", scopes = [], address = "", claims } = round.call?.caller ?? {};
  const confirmations = new Confirmations(round.call ?? { state: Buffer.of(), inputResponses: Buffer.of() });
  const confirm = async (question: string): Promise<void> => {
    signal.throwIfAborted();
    const answer = confirmations.ask(String(question));
    if (answer === true) return;
    if (answer === false) throw new DeclinedError();
    ask(answer);
    throw signal.reason;
  };
  const saveCheckpoint = async (checkpoint: string): Promise<void> => {
    const bytes = Buffer.byteLength(checkpoint);
    if (bytes === 0 || bytes > maxCheckpointBytes)
      throw new RangeError(`a checkpoint has 1 to ${maxCheckpointBytes} bytes, not ${bytes}`);
    signal.throwIfAborted();
    if (round.task) confirmations.enter(checkpoint);
    await round.task?.saveCheckpoint(checkpoint);
    signal.throwIfAborted();
  };
  return {
    caller: { issuer, subject, scopes, address, claims: fromJson(claims) },
    headers: headersOf(round),
    signal,
    get cancelled() {
      return signal.reason === reasons.cancelled;
    },
    progress(progress, total = 0, message = "") {
      if (!signal.aborted && Number.isFinite(progress) && Number.isFinite(total))
        round.progress({ progress, total, message: String(message) });
    },
    confirm: (question) => handled(confirm(question)),
    checkpoint() {
      const checkpoint = round.task?.checkpoint();
      if (checkpoint) confirmations.enter(checkpoint);
      return checkpoint;
    },
    saveCheckpoint: (checkpoint) => handled(saveCheckpoint(checkpoint)),
  };
}

/** Keeps the rejection of a promise that the handler does not await from ending the process. */
function handled(promise: Promise<void>): Promise<void> {
  promise.catch(() => {});
  return promise;
}

function headersOf(round: Round): Record<string, string> {
  const headers: Record<string, string> = Object.create(null);
  for (const { name, value } of round.call?.headers ?? []) {
    const earlier = headers[name.toLowerCase()];
    headers[name.toLowerCase()] = (earlier === undefined ? "" : `${earlier}, `) + value.toString();
  }
  return headers;
}
