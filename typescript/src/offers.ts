import { Changes } from "./changes.ts";
import { fromJson } from "./contract.ts";
import type * as pb from "./contract.ts";
import type { Prompt } from "./prompt.ts";
import { maxUriLength } from "./resource.ts";
import type { Resource } from "./resource.ts";
import { run } from "./round.ts";
import type { Outcome, Round } from "./round.ts";
import type { Template } from "./template.ts";
import { errorResult } from "./tool.ts";
import type { Tool } from "./tool.ts";
import type { Variables } from "./types.ts";

/** This gives the testing entry point the offers of a Backend, which has no public way to them. */
export const offersOf = new WeakMap<object, Offers>();

/** Holds what a backend offers, and finds the handler of each request. It does no I/O. */
export class Offers {
  readonly tools = new Map<string, Tool>();
  readonly resources = new Map<string, Resource>();
  readonly templates = new Map<string, Resource & Template>();
  readonly prompts = new Map<string, Prompt>();
  readonly changes = new Changes();

  manifest(): pb.Manifest {
    return {
      tools: [...this.tools.values()].map((tool) => tool.declared),
      resources: [...this.resources].map(([uri, { declared }]) => ({ ...declared, uri })),
      resourceTemplates: [...this.templates].map(([uriTemplate, { declared }]) => ({ ...declared, uriTemplate })),
      prompts: [...this.prompts.values()].map((prompt) => prompt.declared),
      keepsAddedHeaders: true,
    };
  }

  async callTool(round: Round, name: string, given: Buffer): Promise<Outcome<pb.ToolResult>> {
    const outcome = await run(round, subject("tool", name), async (call) =>
      this.tools.get(name)?.call(fromJson(given), call),
    );
    const refusal = outcome?.event?.refusal;
    return refusal?.kind === "REFUSAL_KIND_INVALID_PARAMS" ? errorResult(refusal.message ?? "") : outcome;
  }

  getPrompt(round: Round, name: string, given: object): Promise<Outcome<pb.PromptResult>> {
    return run(round, subject("prompt", name), async (call) => this.prompts.get(name)?.get(given, call));
  }

  readResource(round: Round, uri: string): Promise<Outcome<pb.ResourceResult>> {
    return run(round, subject("resource", uri), async (call) => {
      const found = this.findResource(uri);
      return found?.resource.read(uri, found.variables, call);
    });
  }

  /** Tries the offers in the frontend's order, so that the one that is read is the one whose scopes it has checked. */
  findResource(uri: string): { resource: Resource; variables: Variables } | undefined {
    const resource = this.resources.get(uri);
    if (resource) return { resource, variables: {} };
    if (uri.length > maxUriLength) return undefined;
    const candidates = [...this.templates]
      .filter(([, template]) => uri.startsWith(template.literal))
      .sort(([aText, a], [bText, b]) => b.literal.length - a.literal.length || (aText < bText ? -1 : 1));
    for (const way of ["strict", "lenient"] as const) {
      for (const [, template] of candidates) {
        const variables = template[way](uri);
        if (variables) return { resource: template, variables };
      }
    }
    return undefined;
  }
}

/** Names an offer for a message. A client's URI may be long, or hold a line break. */
export const subject = (kind: string, name: string): string => `${kind} ${JSON.stringify(String(name).slice(0, 200))}`;
