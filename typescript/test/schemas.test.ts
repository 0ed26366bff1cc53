import assert from "node:assert/strict";
import { test } from "node:test";
import { z } from "zod";
import * as mini from "zod/mini";
import { portable } from "../src/portable.ts";
import { jsonSchema, parseArguments } from "../src/schema.ts";

const published = (schema: z.core.$ZodType, io: "input" | "output" = "input") => portable(jsonSchema(schema, io), io);
const field = (schema: z.ZodType, io?: "output") => published(z.object({ field: schema }), io).properties?.field;
const anything = { type: ["object", "string", "number", "boolean"], description: "Any JSON value." };
const text = { type: "string" };

test("additionalProperties is false exactly where unknown fields are refused", () => {
  assert.deepEqual(
    published(
      z
        .strictObject({ strips: z.object({ a: z.string() }), keeps: z.looseObject({}), refuses: z.strictObject({}) })
        .partial(),
    ),
    {
      type: "object",
      properties: {
        strips: { type: "object", properties: { a: text }, required: ["a"] },
        keeps: { type: "object" },
        refuses: { type: "object", additionalProperties: false },
      },
      additionalProperties: false,
    },
  );
  assert.deepEqual(published(mini.strictObject({})), { type: "object", properties: {}, additionalProperties: false });
});

test("fields are published in terms that every provider takes", () => {
  const cases: [z.ZodType, object | undefined][] = [
    [
      z.int().min(1).default(2).describe("How many"),
      { type: "integer", minimum: 1, default: 2, description: "How many" },
    ],
    [z.email(), { type: "string", format: "email" }],
    [z.string().regex(/^a/), { type: "string", pattern: "^a" }],
    [z.string().transform(BigInt), text],
    [z.string().max(3).nullish(), { type: "string", maxLength: 3 }],
    [
      z.enum(["a", "b"]).nullable().describe("Which"),
      { type: ["string", "null"], enum: ["a", "b", null], description: "Which" },
    ],
    [z.literal([1, "a"]), { type: ["number", "string"], enum: [1, "a"] }],
    [z.union([z.string().min(5), z.literal("a")]), text],
    [z.unknown(), anything],
    [z.array(z.unknown()), { type: "array", items: anything }],
    [
      z.tuple([z.string(), z.number()]),
      { type: "array", items: { type: ["string", "number"] }, minItems: 2, maxItems: 2 },
    ],
    [z.record(z.string(), z.string()), { type: "object", additionalProperties: text }],
    [
      z.partialRecord(z.enum(["a"]), z.string()),
      { type: "object", properties: { a: text }, additionalProperties: false },
    ],
    [z.string().meta({ id: "a/name" }), text],
    [z.never().optional(), undefined],
  ];
  for (const [schema, want] of cases) assert.deepEqual(field(schema), want);
});

test("a union or an intersection of objects is one object, also at the root", () => {
  const union = z.discriminatedUnion("op", [
    z.strictObject({ op: z.literal("add"), a: z.string() }),
    z.strictObject({ op: z.literal("clear") }),
  ]);
  assert.deepEqual(published(union), {
    type: "object",
    properties: { op: { type: "string", enum: ["add", "clear"] }, a: text },
    required: ["op"],
    additionalProperties: false,
  });
  const both = z.intersection(z.object({ a: z.string() }).meta({ id: "left" }), z.object({ b: z.string() }));
  assert.deepEqual(published(both), { type: "object", properties: { a: text, b: text }, required: ["a", "b"] });
});

test("recursion, depth and size are cut off with a described open object", () => {
  const tree: z.ZodType = z.strictObject({ children: z.array(z.lazy(() => tree)) });
  assert.deepEqual(published(tree).properties?.children, {
    type: "array",
    items: { type: "object", description: "It has the same fields as the object of its kind that holds it." },
  });
  assert.doesNotMatch(JSON.stringify(field(z.json())), /\$ref|anyOf/);

  let deep: z.ZodType = z.string();
  for (let level = 0; level < 9; level++) deep = z.object({ down: deep });
  assert.equal(JSON.stringify(published(deep)).split('"properties"').length - 1, 5);

  const wide = (of: z.ZodType) =>
    z.object(Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`f${index}`, of])));
  assert.deepEqual(published(wide(wide(z.string()))).properties?.f99, {
    type: "object",
    description: "Its fields are not listed here.",
  });
});

test("an output schema allows all that the result can be", () => {
  assert.deepEqual(field(z.string().nullish(), "output"), { type: ["string", "null"] });
  assert.deepEqual(field(z.unknown(), "output"), {
    ...anything,
    type: ["object", "array", "string", "number", "boolean", "null"],
  });
  const closedOrOpen = z.union([z.object({ a: z.string() }), z.record(z.string(), z.number())]);
  assert.deepEqual(published(closedOrOpen, "output").properties, { a: { type: ["string", "number"] } });
});

test("a pattern with flags is not enforced by the frontend, which would not know them", () => {
  const schema = z.object({ code: z.string().regex(/^a$/i).max(9).describe("Code").optional() });
  assert.deepEqual(jsonSchema(schema, "input").properties?.code, { type: "string", maxLength: 9, description: "Code" });
});

test("a known format is left to zod, whose message names it", async () => {
  const schema = z.object({ day: z.iso.date().optional(), mail: z.string().email(), code: z.string().regex(/^a$/) });
  assert.deepEqual(jsonSchema(schema, "input").properties, {
    day: { type: "string", format: "date" },
    mail: { type: "string", format: "email" },
    code: { type: "string", pattern: "^a$" },
  });
  await assert.rejects(
    parseArguments(schema, { day: "today", mail: "ann", code: "a" }),
    /day: Invalid ISO date; mail: Invalid email address$/,
  );
});
