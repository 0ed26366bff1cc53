import { maxUriLength } from "./resource.ts";
import { Bell } from "./wait.ts";

const maxWaiting = 100_000;
const maxWaitingLength = 32 << 20;
const maxBatch = 1000;
/** At three bytes a character, a batch stays far below gRPC's usual limit of 4 MiB. */
const maxBatchLength = 256 << 10;

/** Holds the URIs that have changed and are not published yet, the longest waiting first. Repeats merge. */
export class Changes {
  /** This rings when there is something to take. */
  readonly bell = new Bell();
  /** This counts the changes that did not fit. Whoever reports them resets it. */
  dropped = 0;
  readonly #waiting = new Set<string>();
  #length = 0;

  get size(): number {
    return this.#waiting.size;
  }

  add(uri: string): void {
    const fits = this.size < maxWaiting && this.#length + uri.length <= maxWaitingLength && uri.length <= maxUriLength;
    if (fits || this.#waiting.has(uri)) this.restore([uri]);
    else this.dropped++;
    this.bell.ring();
  }

  /** Removes the next batch. A change that is made while that is on its way is therefore sent again. */
  take(): string[] {
    const batch: string[] = [];
    const before = this.#length;
    for (const uri of this.#waiting) {
      if (batch.length === maxBatch || before - this.#length >= maxBatchLength) break;
      batch.push(uri);
      this.#waiting.delete(uri);
      this.#length -= uri.length;
    }
    return batch;
  }

  /** Takes back a batch that was not published, even beyond the limits. */
  restore(batch: string[]): void {
    for (const uri of batch) {
      if (!this.#waiting.has(uri)) this.#length += uri.length;
      this.#waiting.add(uri);
    }
  }
}
