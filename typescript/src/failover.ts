import { status } from "@grpc/grpc-js";
import type { ServiceError } from "@grpc/grpc-js";
import type { Answer, Frontend, Rpc } from "./frontend.ts";
import type { Logger } from "./types.ts";
import { pause } from "./wait.ts";

/** Sends one sequence of requests to one frontend, and moves to the next when that fails. */
export class Failover {
  readonly #frontends: Frontend[];
  readonly #logger: Logger;
  /** These are the problems that have been logged, so that retries do not fill the log. */
  readonly #logged = new Set<string>();
  #failures = 0;
  #timeouts = 0;

  constructor(frontends: Frontend[], logger: Logger) {
    this.#frontends = [...frontends];
    this.#logger = logger;
  }

  /** All the frontends, beginning with the one in use. */
  get all(): readonly Frontend[] {
    return this.#frontends;
  }

  get current(): Frontend {
    return this.#frontends[0] as Frontend;
  }

  /** A frozen frontend leaves time to try another within the lease. Once all have been too slow, they get longer. */
  ask<Response>(rpc: Rpc<Response>, leaseMs: number, signal: AbortSignal): Promise<Answer<Response>> {
    const slowRounds = Math.min(Math.floor(this.#timeouts / this.#frontends.length), 3);
    return this.current.ask(rpc, Math.min(Math.max(leaseMs / 4, 1000) * 2 ** slowRounds, 30_000), signal);
  }

  succeeded(): void {
    if (this.#logged.size > 0) this.#logger.info(`the frontend at ${this.current.address} answers`);
    this.#logged.clear();
    this.#failures = this.#timeouts = 0;
  }

  rotate(): void {
    this.#frontends.push(...this.#frontends.splice(0, 1));
  }

  /** Moves to the next frontend, and pauses once all have been tried. */
  async failed(error: Pick<ServiceError, "code" | "message">, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const problem = `${this.current.address} ${error.code}`;
    if (!this.#logged.has(problem))
      this.#logger.warn(
        `the frontend at ${this.current.address} did not take a request; trying again: ${error.message}`,
      );
    this.#logged.add(problem);
    if (error.code === status.DEADLINE_EXCEEDED) this.#timeouts++;
    this.rotate();
    const rounds = ++this.#failures / this.#frontends.length;
    if (Number.isInteger(rounds)) await pause(Math.min(25 * 2 ** rounds, 1000) * (0.7 + 0.6 * Math.random()), signal);
  }
}
