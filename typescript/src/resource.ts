import { checkOffer, checkUri } from "./checks.ts";
import type * as pb from "./contract.ts";
import type { Awaitable, Call, Contents, ResourceOptions, Variables } from "./types.ts";

/** A template matches no longer URI, and no longer one is notified. */
export const maxUriLength = 16 << 10;

/** A resource, or the resources of a template. */
export interface Resource {
  declared: { name: string; title?: string; description?: string; mimeType?: string; scopes: string[] };
  read(uri: string, variables: Variables, call: Call): Promise<pb.ResourceResult | undefined>;
}

export function newResource(
  uriOrTemplate: string,
  options: ResourceOptions,
  read: (variables: Variables, call: Call) => Awaitable<Contents>,
): Resource {
  checkUri(uriOrTemplate);
  const offer = checkOffer(options, ["name", "mimeType"], read);
  const { name, mimeType } = options;
  return {
    declared: { ...offer, name: name || uriOrTemplate, mimeType },
    async read(uri, variables, call) {
      const contents = await read(variables, call);
      if (contents === undefined) return undefined;
      if (typeof contents === "string") return { contents: [{ uri, mimeType, text: contents }] };
      if (contents instanceof Uint8Array) return { contents: [{ uri, mimeType, blob: contents }] };
      throw new TypeError("a resource must be a string, a Uint8Array or undefined");
    },
  };
}
