import type { $ZodType } from "zod/v4/core";

/** Who made a request, as the frontend verified it. */
export interface Caller {
  /** The OIDC issuer. It is empty for a static token. */
  readonly issuer: string;
  /** The token's subject, or a static token's name. It is empty without authentication. */
  readonly subject: string;
  readonly scopes: readonly string[];
  /** The source IP address. */
  readonly address: string;
  /** Those of the token's claims that the operator forwards. */
  readonly claims: Readonly<Record<string, unknown>>;
}

/** What a handler is given besides its arguments. */
export interface Call {
  readonly caller: Caller;
  /** The headers that the operator forwards or adds, by their names in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Fires when the client gives up, the time runs out, the task moves, the user is asked, or the call has ended. */
  readonly signal: AbortSignal;
  /** Whether the signal fired because nobody wants the work any more. It is false for a task that moves. */
  readonly cancelled: boolean;
  /** Says how far the work has come. `done` must grow with each report. */
  progress(done: number, total?: number, message?: string): void;
  /**
   * Resolves only after the user's yes, and rejects with a DeclinedError after a no. While there is no answer, it
   * fires the signal and rejects with an AbortError. The question is put once the handler has ended, in place of
   * whatever that returns, and with the answer the handler runs again from its start. A `catch` must not go on with
   * the work.
   */
  confirm(question: string): Promise<void>;
  /** Returns the task's latest checkpoint, if it has one. */
  checkpoint(): string | undefined;
  /**
   * Replaces the task's checkpoint, of 1 byte to 256 KiB, and so says that another instance may go on from there.
   * It waits for one attempt to record it, and rejects if the signal has fired. Outside a task it records nothing.
   */
  saveCheckpoint(checkpoint: string): Promise<void>;
}

interface OfferOptions {
  title?: string;
  /** Tells the model what this is for, and when to use it. */
  description?: string;
  /** A caller needs all of these to see or use it. */
  scopes?: readonly string[];
}

/** Declares a tool. */
export interface ToolOptions<
  Input extends $ZodType = $ZodType,
  Output extends $ZodType = $ZodType,
> extends OfferOptions {
  /** The schema of the arguments, which are an object. Default: the tool takes none. */
  input?: Input;
  /** The schema of the structured result. A result that does not fit it fails the call. */
  output?: Output;
  /** The tool changes nothing. A frontend may then repeat a broken call, and move a task. */
  readOnly?: boolean;
  /** A second call changes nothing more. This allows the same as `readOnly`. */
  idempotent?: boolean;
  /** Whether the tool may delete or overwrite. Clients assume so by default. */
  destructive?: boolean;
  /** Whether the tool deals with outside parties. Clients assume so by default. */
  openWorld?: boolean;
  /** How long a call, or one run of a task, may take. Default: the frontend's `call_timeout` or `task_ttl`. */
  timeoutMs?: number;
  /** Makes the calls tasks. "required" refuses a client of 2026-07-28 that lacks the tasks extension. */
  task?: "optional" | "required";
}

/** Declares a resource or a template. */
export interface ResourceOptions extends OfferOptions {
  /** Default: the URI or the template. */
  name?: string;
  mimeType?: string;
}

/** Declares a prompt. */
export interface PromptOptions<Input extends $ZodType = $ZodType> extends OfferOptions {
  /** The schema of the arguments, which are an object of strings. Default: the prompt takes none. */
  input?: Input;
}

/** One turn of a prompt. */
export interface Message {
  role: "user" | "assistant";
  text: string;
}

type Pem = string | Uint8Array;

/** Says where and how an instance runs. */
export interface ServeOptions {
  /**
   * The registry addresses of one fleet, such as "127.0.0.1:9001". One is used at a time, and the next when it fails.
   */
  register: readonly string[];
  /** One of the frontends' `registry_tokens`. */
  token?: string | undefined;
  /** TLS towards the registry. `ca` defaults to Node's authorities, and `cert` with `key` makes it mutual. */
  registryTls?: { ca?: Pem; cert?: Pem; key?: Pem; serverName?: string } | undefined;
  /** The instance's gRPC address. Default: a free port on loopback. In a container use ":50051". */
  listen?: string | undefined;
  /**
   * Where frontends reach this very instance. Default: `listen`. With no host, they use the address that it registers
   * from.
   */
  advertise?: string | undefined;
  /** TLS for the instance's server. `clientCa` makes it mutual. */
  tls?: { cert: Pem; key: Pem; clientCa?: Pem } | undefined;
  /** How long calls get to finish at shutdown. Default: 25,000. */
  drainMs?: number | undefined;
  /** Begins the shutdown. Default: the first SIGINT or SIGTERM does. */
  signal?: AbortSignal | undefined;
  /** Default: `console`. */
  logger?: Logger | undefined;
}

export type Logger = Record<"info" | "warn" | "error", (line: string) => void>;

export type Awaitable<Value> = Value | Promise<Value>;

/** What a resource holds. Undefined says that it does not exist. */
export type Contents = string | Uint8Array | undefined;

/** The decoded values of a template's variables. They come from the client, and may hold "/" or "..". */
export type Variables = Readonly<Record<string, string | undefined>>;
