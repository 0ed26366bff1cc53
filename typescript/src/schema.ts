// Holds all dealings with zod.
import { safeParseAsync, toJSONSchema } from "zod/v4/core";
import type { $ZodIssue, $ZodType, $ZodTypes, JSONSchema } from "zod/v4/core";
import { naming } from "./checks.ts";
import { ToolError } from "./errors.ts";
import { knownFormats } from "./portable.ts";

export type Schema = JSONSchema.JSONSchema;

const maxProblems = 20;
const maxProblemLength = 400;

/** This is the schema of an offer that declares no input. */
export const noArguments: Schema = { type: "object", properties: {}, additionalProperties: false };

/** Returns the JSON Schema of what a zod schema takes, or of what it gives. */
export function jsonSchema(schema: $ZodType, io: "input" | "output"): Schema {
  return naming(io, () => {
    if (!schema?._zod) throw new Error("it must be a schema of zod 4, such as z.strictObject({ city: z.string() })");
    return toJSONSchema(schema, {
      io,
      override: ({ zodSchema, jsonSchema }) => leavePatternsToZod(zodSchema, jsonSchema),
    });
  });
}

/**
 * Removes the patterns that only zod should check. JSON Schema has no flags, so the frontend would refuse "A" for /a/i.
 * For a bad date it would quote a pattern of 200 characters, where zod says "Invalid ISO date".
 */
function leavePatternsToZod({ _zod: { def } }: $ZodTypes, schema: Schema): void {
  const rules = [def, ...(def.checks ?? []).map((check) => check._zod.def)];
  const patterns = rules.flatMap((rule) => ("pattern" in rule && rule.pattern instanceof RegExp ? [rule.pattern] : []));
  if (patterns.some(({ flags }) => /[ims]/.test(flags) || knownFormats.includes(String(schema.format)))) {
    delete schema.pattern;
    delete schema.allOf;
  }
}

/** Applies a schema's defaults, refinements and transforms. A mismatch is an error that the model reads. */
export async function parseArguments(schema: $ZodType | undefined, given: object): Promise<unknown> {
  if (!schema) {
    const [unknown] = Object.keys(given);
    if (unknown === undefined) return {};
    throw new ToolError(`invalid arguments: ${unknown.slice(0, maxProblemLength)}: there are no arguments`);
  }
  const parsed = await safeParseAsync(schema, given);
  if (parsed.success) return parsed.data;
  throw new ToolError(`invalid arguments: ${list(parsed.error.issues, (issue) => issue.message)}`);
}

/**
 * Applies an output schema. The error goes to the log, so it has zod's codes and not its messages, which may quote
 * values.
 */
export async function parseResult(schema: $ZodType, result: unknown): Promise<unknown> {
  const parsed = await safeParseAsync(schema, result);
  if (parsed.success) return parsed.data;
  throw new Error(`the result does not fit the output schema: ${list(parsed.error.issues, (issue) => issue.code)}`);
}

function list(issues: $ZodIssue[], explain: (issue: $ZodIssue) => string): string {
  const problems = issues.slice(0, maxProblems).map((issue) => {
    const place = issue.path.length > 0 ? `${issue.path.map(String).join(".")}: ` : "";
    return (place + explain(issue)).slice(0, maxProblemLength);
  });
  return problems.join("; ") + (issues.length > maxProblems ? "; and more" : "");
}
