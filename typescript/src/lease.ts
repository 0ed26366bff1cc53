import { status } from "@grpc/grpc-js";
import type { ServiceError } from "@grpc/grpc-js";
import type { Changes } from "./changes.ts";
import { assumedLeaseMs, toMs, wellFormed } from "./contract.ts";
import type * as pb from "./contract.ts";
import { Failover } from "./failover.ts";
import type { Frontend } from "./frontend.ts";
import type { Logger } from "./types.ts";

/** This bounds the wait for a frontend's answer once the instance is to leave. */
const leavingRpcMs = 1000;
const needsPerson = [status.UNAUTHENTICATED, status.PERMISSION_DENIED, status.INVALID_ARGUMENT];

interface Registration {
  instance: pb.Instance;
  address: string;
  manifestDigest: string;
}

/**
 * Keeps an instance registered, and publishes its changes. One loop does both, so that no change comes before the
 * registration.
 */
export class Lease {
  readonly #registration: Registration;
  readonly #frontends: Failover;
  readonly #changes: Changes;
  readonly #logger: Logger;
  /** This is undefined until the first registration. */
  #termMs: number | undefined;
  #renewAt = 0;
  #loggedRefusals: string | undefined;

  constructor(registration: Registration, frontends: Frontend[], changes: Changes, logger: Logger) {
    this.#registration = registration;
    this.#frontends = new Failover(frontends, logger);
    this.#changes = changes;
    this.#logger = logger;
    for (const frontend of frontends) {
      frontend.onLost = () => {
        this.#renewAt = 0;
        changes.bell.ring();
      };
    }
  }

  /** Runs until `stop` fires. It rejects only if the first registration is refused for a reason that needs a person. */
  async keep(stop: AbortSignal): Promise<void> {
    // A frontend may complete a cancelled registration after the deregistration, so the last one gets time to be
    // answered.
    const registering = new AbortController();
    stop.addEventListener("abort", () => setTimeout(() => registering.abort(), leavingRpcMs).unref());
    while (!stop.aborted) {
      const error = (await this.#register(registering.signal)) ?? (await this.#publish(stop));
      if (!error) {
        this.#frontends.succeeded();
        if (this.#changes.size === 0) await this.#changes.bell.wait(this.#renewAt - performance.now(), stop);
      } else if (this.#termMs === undefined && needsPerson.includes(error.code)) {
        throw new Error(`the frontend at ${this.#frontends.current.address} refused the backend: ${error.message}`);
      } else {
        this.#renewAt = 0;
        await this.#frontends.failed(error, stop);
      }
    }
  }

  /**
   * Tries each frontend once, and returns whether any may have known the instance. If none answers, the lease runs out.
   */
  async deregister(signal: AbortSignal): Promise<boolean> {
    const { instance } = this.#registration;
    for (const frontend of [...this.#frontends.all]) {
      const { error } = await frontend.ask(
        ({ registry }, ...rest) => registry.deregister({ instance }, ...rest),
        leavingRpcMs,
        signal,
      );
      if (!error) return true;
      this.#frontends.rotate();
    }
    if (this.#termMs !== undefined) this.#logger.info("no frontend took the deregistration; the lease will run out");
    return this.#termMs !== undefined;
  }

  /** Publishes changes without renewing the lease, until `drained` has fired and none waits, or `giveUp` fires. */
  async flush(drained: AbortSignal, giveUp: AbortSignal): Promise<void> {
    while (!giveUp.aborted && (this.#changes.size > 0 || !drained.aborted)) {
      const error = await this.#publish(giveUp);
      if (error) await this.#frontends.failed(error, giveUp);
      else if (this.#changes.size === 0) await this.#changes.bell.wait(Infinity, drained);
    }
    if (this.#changes.size > 0)
      this.#logger.error(`${this.#changes.size} changes were not published: no frontend took them before the shutdown`);
  }

  async #register(signal: AbortSignal): Promise<ServiceError | undefined> {
    const sent = performance.now();
    if (sent < this.#renewAt) return undefined;
    const { response, error } = await this.#frontends.ask<pb.RegisterResponse>(
      ({ registry }, ...rest) => registry.register(this.#registration, ...rest),
      this.#termMs ?? assumedLeaseMs,
      signal,
    );
    if (error) return error;
    this.#termMs = Math.max(toMs(response.lease), 0) || assumedLeaseMs;
    this.#renewAt = sent + this.#termMs / 3;
    const refusals = JSON.stringify(response.refused);
    if (refusals !== this.#loggedRefusals) {
      this.#logger[response.refused.length > 0 ? "warn" : "info"](
        `registered ${this.#registration.address}; refused: ${refusals}`,
      );
    }
    this.#loggedRefusals = refusals;
    return undefined;
  }

  async #publish(signal: AbortSignal): Promise<ServiceError | undefined> {
    if (this.#changes.dropped > 0)
      this.#logger.error(
        `${this.#changes.dropped} changes were dropped: too many were waiting, or their URIs were too long`,
      );
    this.#changes.dropped = 0;
    const batch = this.#changes.take();
    if (batch.length === 0) return undefined;
    const request = wellFormed({ instance: this.#registration.instance, resources: batch.map((uri) => ({ uri })) });
    const { response, error } = await this.#frontends.ask<pb.NotifyResponse>(
      ({ registry }, ...rest) => registry.notify(request, ...rest),
      this.#termMs ?? assumedLeaseMs,
      signal,
    );
    if (error?.code === status.INVALID_ARGUMENT) {
      // Sending the batch again would hold up every later change.
      this.#logger.error(`${batch.length} changes were refused: ${error.message}`);
    } else if (error) {
      this.#changes.restore(batch);
      return error;
    } else if (response.refused.length > 0) {
      this.#logger.warn(
        `${response.refused.length} changes were refused, such as ${JSON.stringify(response.refused[0])}`,
      );
    }
    return undefined;
  }
}
