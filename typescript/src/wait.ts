/** A longer timer would fire at once. */
export const maxTimerMs = 2 ** 31 - 1;

/** A bell wakes its one waiter. A ring that nobody waits for is kept for the next wait. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#rung = true;
    this.#wake?.();
  }

  /** Resolves at a ring, after `ms`, or when the signal fires. It never rejects. */
  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    if (!this.#rung && !signal?.aborted) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = (this.#wake = () => resolve());
      const timer = setTimeout(wake, Math.min(Math.max(ms, 0), maxTimerMs));
      signal?.addEventListener("abort", wake);
      await promise;
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
    }
    this.#rung = false;
  }
}

/** Resolves after `ms`, or when the signal fires. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> => new Bell().wait(ms, signal);

/** Resolves once `done` is true, or when the signal fires. It polls, and is meant for the shutdown. */
export async function until(done: () => boolean, signal: AbortSignal): Promise<void> {
  while (!done() && !signal.aborted) await pause(10, signal);
}
