import { createHash } from "node:crypto";
import { fieldsOf, fromJson, toJson } from "./contract.ts";
import type * as pb from "./contract.ts";

const requestedSchema = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Confirm" } },
  required: ["confirm"],
};

const keyAfter = (confirmed: number): string => (confirmed === 0 ? "confirm" : `confirm${confirmed + 1}`);

/**
 * Decides the confirmations of one round of a call. The state, which the frontend seals, holds a digest of each
 * question that got a yes and of the one that was put last. Each digest covers the question's text and those
 * of the questions before it, so an answer never counts for other words or at another place.
 */
export class Confirmations {
  readonly #answers = new Map<unknown, boolean>();
  readonly #passed: string[] = [];
  /** This holds the digest of the latest question under each checkpoint. */
  readonly #latest = new Map<string, string>();
  #checkpoint = "";

  constructor(call: Pick<pb.Call, "state" | "inputResponses">) {
    const { confirmed, asked } = fromJson(call.state);
    if (!Array.isArray(confirmed)) return;
    for (const digest of confirmed) this.#answers.set(digest, true);
    const answer = fromJson(call.inputResponses)[keyAfter(confirmed.length)];
    if (answer === undefined) return;
    const { action, content } = fieldsOf(answer);
    this.#answers.set(asked, action === "accept" && fieldsOf(content).confirm === true);
  }

  /**
   * A handler that has read or saved a checkpoint may have skipped questions, so each checkpoint begins a sequence of
   * its own.
   */
  enter(checkpoint: string): void {
    this.#checkpoint = checkpoint;
  }

  /** Returns undefined after a yes, and otherwise the event with which the round ends. */
  ask(question: string): pb.Event | undefined {
    const stage = sha256(this.#checkpoint);
    const digest = sha256((this.#latest.get(stage) ?? stage) + question);
    this.#latest.set(stage, digest);
    const answer = this.#answers.get(digest);
    if (answer === true) return void this.#passed.push(digest);
    if (answer === false) return { refusal: { kind: "REFUSAL_KIND_INVALID_PARAMS", message: "the user declined" } };
    const request = {
      method: "elicitation/create",
      params: { mode: "form", message: question.toWellFormed(), requestedSchema },
    };
    return {
      inputRequired: {
        requests: toJson({ [keyAfter(this.#passed.length)]: request }),
        state: toJson({ confirmed: this.#passed, asked: digest }),
      },
    };
  }
}

const sha256 = (text: string): string => createHash("sha256").update(text).digest("base64");
