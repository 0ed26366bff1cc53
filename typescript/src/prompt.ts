import { checkName, checkOffer } from "./checks.ts";
import type * as pb from "./contract.ts";
import { portable } from "./portable.ts";
import { jsonSchema, noArguments, parseArguments } from "./schema.ts";
import type { Awaitable, Call, Message, PromptOptions } from "./types.ts";

export interface Prompt {
  declared: pb.Prompt;
  get(given: object, call: Call): Promise<pb.PromptResult>;
}

export function newPrompt(
  name: string,
  options: PromptOptions,
  handler: (input: never, call: Call) => Awaitable<string | Message[]>,
): Prompt {
  checkName(name, 128);
  const offer = checkOffer(options, ["input"], handler);
  const { input } = options;
  const { properties = {}, required = [] } = input ? portable(jsonSchema(input, "input"), "input") : noArguments;
  const declaredArguments = Object.entries(properties).map(([argument, schema]) => {
    if (typeof schema !== "object" || schema.type !== "string")
      throw new Error(`input: a prompt takes only strings, and "${argument}" is none`);
    return {
      name: argument,
      title: schema.title,
      description: schema.description,
      required: required.includes(argument),
    };
  });
  return {
    declared: { ...offer, name, arguments: declaredArguments },
    async get(given, call) {
      const filled = await handler((await parseArguments(input, given)) as never, call);
      const messages = typeof filled === "string" ? [{ role: "user", text: filled }] : filled;
      return {
        description: offer.description,
        messages: messages.map(({ role, text }) => {
          if (typeof text !== "string" || (role !== "user" && role !== "assistant")) {
            throw new TypeError('a message needs a text, and the role "user" or "assistant"');
          }
          return { role: role === "user" ? "ROLE_USER" : "ROLE_ASSISTANT", content: { text } };
        }),
      };
    },
  };
}
