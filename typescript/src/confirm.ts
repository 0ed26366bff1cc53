import { createHash } from "node:crypto";
import { fieldsOf, fromJson, toJson } from "./contract.ts";
import type * as pb from "./contract.ts";

const requestedSchema = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Confirm" } },
  required: ["confirm"],
};

const keyAfter = (answered: number): string => (answered === 0 ? "confirm" : `confirm${answered + 1}`);

/**
 * Decides the confirmations of one round of a call. The state, which the frontend seals, holds a digest of each
 * answered question with its answer, and of the one that was put last. Each digest covers the question's text and
 * those of the questions before it, so an answer never counts for other words or at another place.
 */
export class Confirmations {
  readonly #answers: Map<string, unknown>;
  /** These are the answers that the handler has used in this round. */
  readonly #used: Record<string, boolean> = {};
  /** This holds the digest of the latest question under each checkpoint. */
  readonly #latest = new Map<string, string>();
  #checkpoint = "";

  constructor(call: Pick<pb.Call, "state" | "inputResponses">) {
    const { answered, asked } = fromJson(call.state);
    this.#answers = new Map(Object.entries(fieldsOf(answered)));
    const answer = fromJson(call.inputResponses)[keyAfter(this.#answers.size)];
    if (typeof asked !== "string" || answer === undefined) return;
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

  /** Returns the user's answer if there is one, and otherwise the event that asks for it. */
  ask(question: string): boolean | pb.Event {
    const stage = sha256(this.#checkpoint);
    const digest = sha256((this.#latest.get(stage) ?? stage) + question);
    this.#latest.set(stage, digest);
    const answer = this.#answers.get(digest);
    if (typeof answer === "boolean") return (this.#used[digest] = answer);
    const request = {
      method: "elicitation/create",
      params: { mode: "form", message: question.toWellFormed(), requestedSchema },
    };
    return {
      inputRequired: {
        requests: toJson({ [keyAfter(Object.keys(this.#used).length)]: request }),
        state: toJson({ answered: this.#used, asked: digest }),
      },
    };
  }
}

const sha256 = (text: string): string => createHash("sha256").update(text).digest("base64");
