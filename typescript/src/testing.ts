// Calls a backend's handlers in a unit test, with no frontend and no port.
import type { Backend } from "./backend.ts";
import { fieldsOf, fromJson, toJson } from "./contract.ts";
import type * as pb from "./contract.ts";
import { ToolError } from "./errors.ts";
import { offersOf } from "./offers.ts";
import type { Offers } from "./offers.ts";
import type { Outcome, Round } from "./round.ts";
import type { Caller, Message } from "./types.ts";

const maxRounds = 100;

/** Says who calls, and how they behave. */
export interface TestOptions {
  /** Default: nobody, with no scopes. */
  caller?: Partial<Caller>;
  headers?: Readonly<Record<string, string>>;
  /** The user's answer to each question. Without it, a question is an error. */
  confirm?: boolean | ((question: string) => boolean);
  /** The checkpoint from which a task goes on, as if it had moved. */
  checkpoint?: string;
  signal?: AbortSignal;
}

/**
 * Calls a backend as a frontend would. Each method rejects with a ToolError that the client would see, or with what the
 * handler threw.
 */
export class TestClient {
  /** These record what the backend did during this client's requests, in order. */
  readonly progress: { done: number; total: number; message: string }[] = [];
  readonly questions: string[] = [];
  readonly checkpoints: string[] = [];
  readonly #offers: Offers;
  readonly #options: TestOptions;

  constructor(backend: Backend, options: TestOptions = {}) {
    const offers = offersOf.get(backend);
    if (!offers) throw new TypeError("a TestClient needs a Backend");
    this.#offers = offers;
    this.#options = options;
  }

  /** Returns the result as it is after its way through JSON: the structured content, a string, a Blob or undefined. */
  async callTool(name: string, input: object = {}): Promise<unknown> {
    const { scopes, task } = this.#offers.tools.get(name)?.declared ?? {};
    const result = await this.#request(scopes, Boolean(task), (round) =>
      this.#offers.callTool(round, name, toJson(input)),
    );
    const [block] = result.content ?? [];
    const media = block?.image ?? block?.audio;
    if (result.isError) throw new ToolError(block?.text);
    if (media?.data) return new Blob([Buffer.from(media.data)], { type: media.mimeType ?? "" });
    return result.structuredContent ? JSON.parse(result.structuredContent.toString()) : block?.text;
  }

  async readResource(uri: string): Promise<string | Uint8Array> {
    const scopes = this.#offers.findResource(uri)?.resource.declared.scopes;
    const { contents: [found] = [] } = await this.#request(scopes, false, (round) =>
      this.#offers.readResource(round, uri),
    );
    return found?.blob ?? found?.text ?? "";
  }

  async getPrompt(name: string, input: Readonly<Record<string, string>> = {}): Promise<Message[]> {
    const scopes = this.#offers.prompts.get(name)?.declared.scopes;
    const { messages = [] } = await this.#request(scopes, false, (round) => this.#offers.getPrompt(round, name, input));
    return messages.map(({ role, content }) => ({
      role: role === "ROLE_USER" ? "user" : "assistant",
      text: content?.text ?? "",
    }));
  }

  /** Returns the URIs that the backend has notified since any client last asked, each once. */
  takeNotifications(): string[] {
    const uris: string[] = [];
    while (this.#offers.changes.size > 0) uris.push(...this.#offers.changes.take());
    return uris;
  }

  /** Runs the handler again after each question, as a client's repeated call does. */
  async #request<Result>(
    scopes: string[] | undefined,
    isTask: boolean,
    handle: (round: Round) => Promise<Outcome<Result>>,
  ): Promise<Result> {
    const missing = scopes?.find((scope) => !this.#options.caller?.scopes?.includes(scope));
    if (missing) throw new Error(`the caller lacks the scope "${missing}"`);
    let thrown: unknown;
    const round = this.#newRound(isTask, (error) => (thrown = error));
    for (let count = 0; count < maxRounds; count++) {
      const outcome = await handle(round);
      if (!outcome) throw round.signal.reason;
      if (!outcome.event) return outcome.result;
      const { refusal, inputRequired } = outcome.event;
      if (refusal) throw new ToolError(refusal.message);
      if (!inputRequired) throw thrown;
      Object.assign(round.call, { state: inputRequired.state, inputResponses: this.#answer(inputRequired) });
    }
    throw new Error(
      `the handler still asks after ${maxRounds} answers; does the text of its question change each time?`,
    );
  }

  #answer({ requests = "" }: NonNullable<pb.Event["inputRequired"]>): Buffer {
    const answers = Object.entries(fromJson(Buffer.from(requests))).map(([key, request]) => {
      const question = String(fieldsOf(fieldsOf(request).params).message);
      const { confirm } = this.#options;
      this.questions.push(question);
      if (confirm === undefined)
        throw new Error(`the handler asks "${question}", and the client has no confirm option`);
      return [
        key,
        { action: "accept", content: { confirm: typeof confirm === "function" ? confirm(question) : confirm } },
      ];
    });
    return toJson(Object.fromEntries(answers));
  }

  #newRound(isTask: boolean, onFailure: (error: unknown) => void): Round & { call: object } {
    const { issuer = "", subject = "", scopes = [], address = "", claims = {} } = this.#options.caller ?? {};
    let { checkpoint } = this.#options;
    const task = {
      checkpoint: () => checkpoint,
      saveCheckpoint: async (saved: string) => void this.checkpoints.push((checkpoint = saved)),
    };
    return {
      call: {
        caller: { issuer, subject, scopes: [...scopes], address, claims: toJson(claims) },
        headers: Object.entries(this.#options.headers ?? {}).map(([name, value]) => ({
          name,
          value: Buffer.from(value),
          origin: "HEADER_ORIGIN_UNSPECIFIED",
        })),
        state: Buffer.of(),
        inputResponses: Buffer.of(),
      },
      signal: this.#options.signal ?? new AbortController().signal,
      progress: ({ progress, total, message = "" }) =>
        this.progress.push({ done: Number(progress), total: Number(total), message }),
      fail(_subject, error) {
        onFailure(error);
        return "";
      },
      task: isTask ? task : undefined,
    };
  }
}
