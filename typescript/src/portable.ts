// Rewrites a JSON Schema in the terms that all model providers take: a type on every node, items on every
// array, and no $ref, anyOf, oneOf or allOf. The rules that this loses are still enforced on each call.
import type { Schema } from "./schema.ts";

type Subschema = Schema | boolean;

const maxDepth = 5;
const maxProperties = 500;
const allTypes = ["object", "array", "string", "number", "boolean", "null"];
const limits = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
];
const notes = ["title", "description", "default", "examples", "deprecated"];
/** Models know these formats by name, and need no pattern for them. */
export const knownFormats = "date-time date time duration email hostname ipv4 ipv6 uri uuid".split(" ");

/** Returns the schema to publish. That of an output is true of every value that the full one allows. */
export function portable(root: Schema, io: "input" | "output"): Schema {
  const schema = new Writer(root, io).write([root], [], 0);
  if (io === "output") return schema;
  if (schema.type !== "object") throw new Error("input: arguments are an object, so it must be the schema of one");
  return { ...schema, properties: schema.properties ?? {} };
}

class Writer {
  readonly #root: Schema;
  readonly #io: "input" | "output";
  #properties = 0;

  constructor(root: Schema, io: "input" | "output") {
    this.#root = root;
    this.#io = io;
  }

  /** Describes a value that fits any of `choices`. `path` has the contents of the objects and arrays around it. */
  write(choices: Subschema[], path: unknown[], depth: number, optional = false): Schema {
    let branches = choices.flatMap((choice) => this.#branches(choice, []));
    if (branches.length === 0 || branches.some((branch) => !branch.type)) return this.#anything(branches);
    // A model can leave an optional field out, and some providers take only one type.
    const notNull = branches.filter((branch) => branch.type !== "null");
    if (optional && this.#io === "input" && notNull.length > 0) branches = notNull;

    const types = unique(branches.map((branch) => branch.type));
    const schema: Record<string, unknown> = {
      type: types.length === 1 ? types[0] : types,
      ...shared(branches, notes),
      ...rules(notNull),
    };
    if (branches.every((branch) => branch.enum || branch.type === "null") && notNull.length > 0) {
      schema.enum = unique(branches.flatMap((branch) => branch.enum ?? [null]));
    }
    const inner = [...path, ...branches.flatMap(contentsOf)];
    const recursive = (type: string) =>
      branches.some((branch) => branch.type === type && contentsOf(branch).some((part) => path.includes(part)));
    const arrays = branches.filter((branch) => branch.type === "array");
    const objects = branches.filter((branch) => branch.type === "object");
    if (arrays.length > 0) {
      schema.items = recursive("array") ? this.#anything([]) : this.write(arrays.flatMap(itemsOf), inner, depth);
    }
    if (objects.length > 0 && (recursive("object") || depth >= maxDepth || this.#properties >= maxProperties)) {
      const note = recursive("object")
        ? "It has the same fields as the object of its kind that holds it."
        : "Its fields are not listed here.";
      schema.description = [schema.description, note].filter(Boolean).join("\n");
    } else if (objects.length > 0) {
      Object.assign(schema, this.#fields(objects, inner, depth + 1));
    }
    return schema as Schema;
  }

  /** Makes one object of several: it has the fields of all, and requires those that all require. */
  #fields(objects: Schema[], path: unknown[], depth: number): Schema {
    const choicesOf = (name: string) => objects.map((object) => this.#fieldOf(object, name));
    const names = unique(objects.flatMap((object) => Object.keys(object.properties ?? {}))).filter((name) =>
      choicesOf(name).some((choice) => this.#branches(choice, []).length > 0),
    );
    const refused = names.find((name) => !/^[\w-]{1,64}$/.test(name));
    if (refused !== undefined && this.#io === "input") {
      throw new Error(
        `input: model providers refuse the name "${refused}": use up to 64 characters of A-Z, a-z, 0-9, _ and -`,
      );
    }
    this.#properties += names.length;
    const required = names.filter((name) => objects.every((object) => object.required?.includes(name)));
    const schema: Schema = {};
    if (names.length > 0) {
      schema.properties = Object.fromEntries(
        names.map((name) => [name, this.write(choicesOf(name), path, depth, !required.includes(name))]),
      );
    }
    if (required.length > 0) schema.required = required;

    const others = objects.map((object) => (object.patternProperties ? true : (object.additionalProperties ?? true)));
    if (others.every((other) => other === false)) schema.additionalProperties = false;
    else if (others.flatMap((other) => this.#branches(other, [])).every((branch) => branch.type)) {
      schema.additionalProperties = this.write(others, path, depth);
    }
    return schema;
  }

  /**
   * An open object may have any value under a name that it does not list. An output must allow that, and a model needs
   * no word of it.
   */
  #fieldOf({ properties = {}, additionalProperties = true }: Schema, name: string): Subschema {
    if (Object.hasOwn(properties, name)) return properties[name] ?? true;
    return this.#io === "output" && additionalProperties;
  }

  /** Resolves references and unions into plain schemas, each with one type or with none. */
  #branches(schema: Subschema, followed: string[]): Schema[] {
    if (typeof schema === "boolean") return schema ? [{}] : [];
    const { $ref, anyOf, oneOf, allOf, ...own } = schema;
    const withOwn = (branches: Schema[]) => branches.map((branch) => ({ ...branch, ...own }));
    if ($ref) return followed.includes($ref) ? [] : withOwn(this.#branches(this.#resolve($ref), [...followed, $ref]));
    const union = anyOf ?? oneOf;
    if (union) return withOwn(union.flatMap((choice) => this.#branches(choice, followed)));
    if (allOf && !own.type) {
      const sides = allOf.map((side) => this.#branches(side, followed));
      return withOwn(sides.reduce((left, right) => left.flatMap((a) => right.map((b) => intersect(a, b)))));
    }
    if (own.not && Object.keys(own.not).length === 0) return [];
    const values = own.const === undefined ? own.enum : [own.const];
    if (values)
      return values.map(
        (value) => ({ ...own, type: value === null ? "null" : (own.type ?? typeof value), enum: [value] }) as Schema,
      );
    return [own.type].flat().map((type) => (type === "object" ? withKeysAsFields({ ...own, type }) : { ...own, type }));
  }

  #resolve(reference: string): Subschema {
    if (reference === "#") return this.#root;
    return this.#root.$defs?.[reference.replace("#/$defs/", "").replaceAll("~1", "/").replaceAll("~0", "~")] ?? true;
  }

  #anything(branches: Schema[]): Schema {
    // An input leaves "array" out, since providers would want to know its items.
    const type = this.#io === "input" ? ["object", "string", "number", "boolean"] : allTypes;
    return { type, description: "Any JSON value.", ...shared(branches, notes) } as Schema;
  }
}

const unique = <Value>(values: Value[]): Value[] => [...new Set(values)];

/** Returns the subschemas of an object or an array. Meeting one of them again further down is recursion. */
function contentsOf(schema: Schema): unknown[] {
  return [schema.properties, schema.additionalProperties, schema.items, schema.prefixItems].filter(
    (part) => typeof part === "object",
  );
}

const itemsOf = (array: Schema): Subschema[] => [array.prefixItems ?? [], array.items ?? true].flat();

/** Returns those of the keywords on which all branches agree. */
function shared(branches: Schema[], keywords: string[]): Record<string, unknown> {
  const [first = {}] = branches;
  const agreed = keywords.filter(
    (keyword) => first[keyword] !== undefined && branches.every((branch) => branch[keyword] === first[keyword]),
  );
  return Object.fromEntries(agreed.map((keyword) => [keyword, first[keyword]]));
}

/**
 * Returns the limits that help a model. It needs neither the range of safe integers, nor the pattern of a known format.
 */
function rules(branches: Schema[]): Record<string, unknown> {
  const { format, pattern, ...kept } = shared(branches, [...limits, "format", "pattern"]);
  if (kept.minimum === Number.MIN_SAFE_INTEGER) delete kept.minimum;
  if (kept.maximum === Number.MAX_SAFE_INTEGER) delete kept.maximum;
  if (knownFormats.includes(String(format))) return { ...kept, format };
  return pattern === undefined ? kept : { ...kept, pattern };
}

/** Spells out a record whose keys are an enum as an object with those fields. */
function withKeysAsFields(object: Schema): Schema {
  const keys = typeof object.propertyNames === "object" ? object.propertyNames.enum : undefined;
  if (!keys) return object;
  const properties = Object.fromEntries(keys.map((key) => [String(key), object.additionalProperties ?? true]));
  return { ...object, properties, additionalProperties: false };
}

function intersect(a: Schema, b: Schema): Schema {
  if (a.type !== "object" || b.type !== "object") return { ...a, ...b };
  const closed = a.additionalProperties === false && b.additionalProperties === false;
  const required = [...(a.required ?? []), ...(b.required ?? [])];
  return { ...a, ...b, properties: { ...a.properties, ...b.properties }, required, additionalProperties: !closed };
}
