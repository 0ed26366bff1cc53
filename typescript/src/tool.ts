import { checkName, checkOffer } from "./checks.ts";
import { toDuration, toJson } from "./contract.ts";
import type * as pb from "./contract.ts";
import { portable } from "./portable.ts";
import { jsonSchema, noArguments, parseArguments, parseResult } from "./schema.ts";
import type { Call, ToolOptions } from "./types.ts";
import { maxTimerMs } from "./wait.ts";

export interface Tool {
  declared: pb.Tool;
  timeoutMs: number | undefined;
  call(given: object, call: Call): Promise<pb.ToolResult>;
}

const taskSupport = { optional: "TASK_SUPPORT_OPTIONAL", required: "TASK_SUPPORT_REQUIRED" } as const;

export function newTool(name: string, options: ToolOptions, handler: (input: never, call: Call) => unknown): Tool {
  checkName(name, 128);
  const offer = checkOffer(
    options,
    ["input", "output", "readOnly", "idempotent", "destructive", "openWorld", "timeoutMs", "task"],
    handler,
  );
  const { input, output, readOnly, idempotent, destructive, openWorld, timeoutMs, task } = options;
  const hints = [readOnly, idempotent, destructive, openWorld].filter((hint) => hint !== undefined);
  if (hints.some((hint) => typeof hint !== "boolean")) throw new Error("its hints must be true or false");
  if (timeoutMs !== undefined && !(timeoutMs > 0 && timeoutMs <= maxTimerMs))
    throw new Error(`its timeoutMs must be from 1 to ${maxTimerMs}`);
  if (task !== undefined && !Object.hasOwn(taskSupport, task))
    throw new Error('its task must be "optional" or "required"');

  const enforced = input ? jsonSchema(input, "input") : noArguments;
  const declared: pb.Tool = {
    ...offer,
    name,
    inputSchema: toJson(portable(enforced, "input")),
    enforcedInputSchema: toJson({ type: "object", ...enforced }),
    outputSchema: output && toJson(portable(jsonSchema(output, "output"), "output")),
    annotations: hints.length > 0 ? { readOnly, idempotent, destructive, openWorld } : null,
    timeout: timeoutMs === undefined ? null : toDuration(timeoutMs),
    task: task && taskSupport[task],
  };
  return {
    declared,
    timeoutMs,
    async call(given, call) {
      const result = await handler((await parseArguments(input, given)) as never, call);
      return output ? { structuredContent: toJson(await parseResult(output, result)) } : encode(result);
    },
  };
}

async function encode(result: unknown): Promise<pb.ToolResult> {
  if (result === undefined) return {};
  if (typeof result === "string") return { content: [{ text: result }] };
  if (!(result instanceof Blob)) return { structuredContent: toJson(result) };
  const media = { data: new Uint8Array(await result.arrayBuffer()), mimeType: result.type };
  if (result.type.startsWith("image/")) return { content: [{ image: media }] };
  if (result.type.startsWith("audio/")) return { content: [{ audio: media }] };
  throw new TypeError(`a Blob in a result must be an image or a sound, not "${result.type}"`);
}

/** Returns an error that the model reads. */
export const errorResult = (text: string): { result: pb.ToolResult } => ({
  result: { isError: true, content: [{ text }] },
});
