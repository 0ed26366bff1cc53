// Checks the parts that all declarations have. The caller adds to each error what was being declared.
import type { ResourceOptions } from "./types.ts";

export function checkName(name: string, limit: number): void {
  if (typeof name !== "string" || name.length > limit || !/^[\w.-]+$/.test(name)) {
    throw new Error(`a name has 1 to ${limit} characters of A-Z, a-z, 0-9, "_", "-" and "."`);
  }
}

export function checkUri(uri: string): void {
  if (!/^[A-Za-z][A-Za-z0-9+.-]*:/.test(uri)) throw new Error('it must start with a scheme, such as "stock:"');
}

/**
 * Refuses a misspelt option, which plain JavaScript would let pass. A misspelt `scopes` or `tls` would leave a door
 * open.
 */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw new Error("its options must be an object");
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`there is no option "${unknown}"; there are ${known.join(", ")}`);
}

/** Returns the manifest's fields that every kind of offer has. `more` names the other options of this kind. */
export function checkOffer(options: ResourceOptions, more: readonly string[], handler: unknown) {
  checkOptions(options, ["title", "description", "scopes", ...more]);
  if (typeof handler !== "function") throw new Error("its handler must be a function");
  const { title, description, scopes = [] } = options;
  if (!Array.isArray(scopes) || !scopes.every((scope) => typeof scope === "string" && /^[!#-[\]-~]+$/.test(scope))) {
    throw new Error("its scopes must be a list of visible ASCII without spaces, quotes or backslashes");
  }
  return { title, description, scopes: [...scopes] as string[] };
}

/** Runs `work`, and puts `subject` before the message of what it throws. */
export function naming<Result>(subject: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw new Error(`${subject}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }
}
