// Matches URIs against RFC 6570 templates, with the same patterns as the frontend's package internal/uritemplate.
// They run on RE2JS, because JavaScript's own engine takes exponential time over some URIs.
import { RE2JS } from "re2js";
import type { Variables } from "./types.ts";

interface Variable {
  name: string;
  explode: boolean;
}

interface Operator {
  first: string;
  separator: string;
  /** Whether values are written as name=value. */
  named?: boolean;
  /** Whether values keep characters such as "/". */
  reserved?: boolean;
}

type Expression = Operator & { variables: Variable[] };
type Part = string | Expression;

const operators: Record<string, Operator> = {
  "+": { first: "", separator: ",", reserved: true },
  "#": { first: "#", separator: ",", reserved: true },
  ".": { first: ".", separator: "." },
  "/": { first: "/", separator: "/" },
  ";": { first: ";", separator: ";", named: true },
  "?": { first: "?", separator: "&", named: true },
  "&": { first: "&", separator: "&", named: true },
};
const reservedCharacters = ":/?#[]@!$&'()*+,;=";
const unreservedValue = String.raw`(?:[\w.~-]|%[[:xdigit:]]{2})*`;
const reservedValue = String.raw`(?:[\w.~:/?#\[\]@!$&'()*+,;=-]|%[[:xdigit:]]{2})*`;
const { quote } = RE2JS;

type Match = (uri: string) => Variables | undefined;

export interface Template {
  /** The text before the first expression. */
  literal: string;
  /** Matches a URI that is written as RFC 6570 expands the template. */
  strict: Match;
  /** Also matches values that are not escaped, and parameters in any order. */
  lenient: Match;
}

export function parseTemplate(text: string): Template {
  const parts = text
    .split(/(\{[^{}]*\})/)
    .filter(Boolean)
    .map(parsePart);
  const literal = typeof parts[0] === "string" ? parts[0] : "";
  return { literal, strict: strictMatch(parts), lenient: lenientMatch(joinParameters(parts)) };
}

function parsePart(text: string): Part {
  if (!/^\{.*\}$/.test(text)) {
    if (/^(?:[\w!#$&()*+,./:;=?@[\]~-]|%[\dA-Fa-f]{2})+$/.test(text)) return text;
    throw new Error(`"${text}" has a stray brace, or a character that must be percent-encoded`);
  }
  const operator = operators[text.charAt(1)];
  const variables = text
    .slice(operator ? 2 : 1, -1)
    .split(",")
    .map((spec) => {
      if (!/^\w+(?:\.\w+)*\*?$/.test(spec))
        throw new Error(`"${spec}" is not a variable: use A-Z, a-z, 0-9 and "_", and "*" after a list`);
      return { name: spec.replace("*", ""), explode: spec.endsWith("*") };
    });
  return { ...(operator ?? { first: "", separator: "," }), variables };
}

const expressionsOf = (parts: Part[]): Expression[] => parts.filter((part) => typeof part !== "string");

function strictMatch(parts: Part[]): Match {
  const pattern = RE2JS.compile(parts.map(strictSource).join(""));
  const groups = expressionsOf(parts).flatMap((expression) =>
    expression.variables.map((variable) => ({ ...expression, ...variable })),
  );
  return (uri) => {
    const matcher = pattern.matcher(uri);
    if (!matcher.matches()) return undefined;
    const values = new Map<string, string>();
    for (const [index, group] of groups.entries()) {
      const span = matcher.group(index + 1);
      const list = span === null ? [] : listOf(group, span);
      if (list.length === 0) continue;
      const earlier = values.get(group.name);
      values.set(group.name, (earlier === undefined ? "" : `${earlier},`) + unescape(list.join(",")));
    }
    return Object.fromEntries(values);
  };
}

/** Returns a part's pattern, which has one group for each variable. */
function strictSource(part: Part): string {
  if (typeof part === "string") return quote(part);
  const value = part.reserved ? reservedValue : unreservedValue;
  const separator = quote(part.separator);
  // Only ";" writes an empty value without "=".
  const optional = part.first === ";" ? "?" : "";
  const sourceOf = ({ name, explode }: Variable): string => {
    if (!part.named) return `(${value}(?:${explode ? separator : ","}${value})*?)`;
    if (!explode) return `${quote(name)}(?:=(${value}(?:,${value})*))${optional}`;
    const pair = `${quote(name)}(?:=${value})${optional}`;
    return `(${pair}(?:${separator}${pair})*)?`;
  };
  const variables = part.variables.map(
    (variable, index) => `(?:${index > 0 ? `${separator}?` : ""}${sourceOf(variable)})?`,
  );
  return `(?:${quote(part.first)}${variables.join("")})?`;
}

function listOf(group: Operator & Variable, span: string): string[] {
  if (group.explode && group.first === "/") return span.split("/");
  if (group.explode && group.named) return span.split(group.separator).flatMap((pair) => pair.split("=").slice(1));
  return [span];
}

/** Makes one expression of neighbours such as {?a}{&b}, whose parameters may come in any order. */
function joinParameters(parts: Part[]): Part[] {
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (typeof part === "object" && typeof last === "object" && part.named && last.separator === part.separator) {
      joined[joined.length - 1] = { ...last, variables: [...last.variables, ...part.variables] };
    } else joined.push(part);
  }
  return joined;
}

/** The match finds each expression's text, writes it as RFC 6570 would have, and reads that strictly. */
function lenientMatch(parts: Part[]): Match {
  const has = (part: Part, mark: string) => (typeof part === "string" ? part.includes(mark) : part.first === mark);
  // A value may hold "?", "#" or ";" only if the template has no use for that character.
  let stops = ["?#", "#", ";"].filter((ends) => parts.some((part) => has(part, ends.charAt(0)))).join("");
  let source = "";
  for (const part of parts) {
    source += lenientSource(part, stops);
    if (has(part, "?")) stops = "&#";
  }
  const pattern = RE2JS.compile(source);
  const readNormal = strictMatch(parts);
  return (uri) => {
    const matcher = pattern.matcher(uri);
    // A URL parser drops these characters or takes them for a slash, so servers would differ over such a URI.
    if (/[\0-\x1f\\]| $/.test(uri) || !matcher.matches()) return undefined;
    let group = 0;
    const normal = parts.map((part) =>
      typeof part === "string" ? part : normalize(part, matcher.group(++group) ?? ""),
    );
    return normal.includes(undefined) ? undefined : readNormal(normal.join(""));
  };
}

function lenientSource(part: Part, stops: string): string {
  if (typeof part === "string") return quote(part);
  const segment = `[^/{}${stops}]*`;
  if (part.first === "?" || part.first === "&") return `([${part.first}][^#]*)?`;
  if (part.first === ";") return `((?:;${segment})*)`;
  if (part.first === "#") return "(#[^{}]*)?";
  if (part.reserved) return `([^{}${stops}]*)`;
  if (part.first !== "/") return `(${quote(part.first)}${segment})?`;
  if (part.variables.some((variable) => variable.explode)) return `((?:/${segment})*)`;
  return `(${`(?:/${segment})?`.repeat(part.variables.length)})`;
}

/** Returns undefined if a parameter that is no list is given twice. */
function normalize(part: Expression, span: string): string | undefined {
  if (!part.named) return escape(span, part.reserved ? reservedCharacters : `,${part.separator}`);
  const pairs = span
    .slice(1)
    .split(part.separator)
    .map((pair) => pair.split("="));
  const written: string[] = [];
  for (const { name, explode } of part.variables) {
    const values = pairs.filter(([given = ""]) => unescape(given) === name).map((pair) => pair.slice(1).join("="));
    if (values.length > 1 && !explode) return undefined;
    written.push(
      ...values.map((value) => (value === "" && part.first === ";" ? name : `${name}=${escape(value, ",")}`)),
    );
  }
  return written.length > 0 ? part.first + written.join(part.separator) : "";
}

/**
 * Percent-encodes all but the unreserved characters and those in `keep`. What is encoded already is not encoded twice.
 */
function escape(text: string, keep: string): string {
  return Buffer.from(text)
    .toString("latin1")
    .replace(/%[\dA-Fa-f]{2}|[^\w.~-]/g, (unit) => {
      if (keep.includes(unit.charAt(0))) return unit;
      const character = unit.length > 1 ? byteOf(unit) : unit;
      return /[\w.~-]/.test(character)
        ? character
        : `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
    });
}

/** Unlike decodeURIComponent, this does not throw at a stray "%" or at bytes that are not UTF-8. */
function unescape(text: string): string {
  return Buffer.from(
    Buffer.from(text)
      .toString("latin1")
      .replace(/%[\dA-Fa-f]{2}/g, byteOf),
    "latin1",
  ).toString();
}

const byteOf = (escaped: string): string => String.fromCharCode(parseInt(escaped.slice(1), 16));
