import type { $ZodType, input, output } from "zod/v4/core";
import { checkName, naming } from "./checks.ts";
import { Offers, offersOf, subject } from "./offers.ts";
import { newPrompt } from "./prompt.ts";
import { newResource } from "./resource.ts";
import { serve } from "./serve.ts";
import { parseTemplate } from "./template.ts";
import { newTool } from "./tool.ts";
import type {
  Awaitable,
  Call,
  Contents,
  Message,
  PromptOptions,
  ResourceOptions,
  ServeOptions,
  ToolOptions,
  Variables,
} from "./types.ts";

type NoArguments = $ZodType<Record<never, never>>;

/** A service's tools, resources and prompts. A bad declaration throws at once. */
export class Backend {
  readonly #name: string;
  readonly #offers = new Offers();
  #serving = false;

  /** The name is the same for all the backend's instances. */
  constructor(name: string) {
    naming(subject("backend", name), () => checkName(name, 64));
    this.#name = name;
    offersOf.set(this, this.#offers);
  }

  /**
   * Declares a tool. Without `output`, a string that the handler returns is a text block, a Blob is an image
   * or a sound, undefined is an empty result, and any other value is structured content.
   */
  tool<Input extends $ZodType = NoArguments, Output extends $ZodType = $ZodType>(
    name: string,
    options: ToolOptions<Input, Output>,
    handler: (input: output<Input>, call: Call) => Awaitable<input<Output>>,
  ): void {
    this.#declare("tool", name, this.#offers.tools, () => newTool(name, options, handler));
  }

  /** Declares one resource. */
  resource(uri: string, options: ResourceOptions, read: (call: Call) => Awaitable<Contents>): void {
    const reader = typeof read === "function" ? (_: Variables, call: Call) => read(call) : read;
    this.#declare("resource", uri, this.#offers.resources, () => newResource(uri, options, reader));
  }

  /** Declares the resources of an RFC 6570 template, such as "stock://{code}". */
  template(
    uriTemplate: string,
    options: ResourceOptions,
    read: (variables: Variables, call: Call) => Awaitable<Contents>,
  ): void {
    this.#declare("template", uriTemplate, this.#offers.templates, () => ({
      ...newResource(uriTemplate, options, read),
      ...parseTemplate(uriTemplate),
    }));
  }

  /** Declares a prompt. A string that the handler returns is one turn of the user's. */
  prompt<Input extends $ZodType = NoArguments>(
    name: string,
    options: PromptOptions<Input>,
    handler: (input: output<Input>, call: Call) => Awaitable<string | Message[]>,
  ): void {
    this.#declare("prompt", name, this.#offers.prompts, () => newPrompt(name, options, handler));
  }

  /**
   * Tells listeners that a resource has changed. It returns at once, and the change is sent until a frontend has
   * published it.
   */
  notify(uri: string): void {
    this.#offers.changes.add(String(uri));
  }

  /**
   * Runs an instance, and resolves once that has drained. It rejects if it cannot listen, or its first registration is
   * refused.
   */
  async serve(options: ServeOptions): Promise<void> {
    if (this.#serving) throw new Error(`${subject("backend", this.#name)} is being served already`);
    this.#serving = true;
    try {
      await serve(this.#name, this.#offers, options);
    } finally {
      this.#serving = false;
    }
  }

  #declare<Offer>(kind: string, key: string, offers: Map<string, Offer>, make: () => Offer): void {
    naming(subject(kind, key), () => {
      if (this.#serving) throw new Error("it must be declared before serve is called");
      if (offers.has(key)) throw new Error("it is declared twice");
      offers.set(key, make());
    });
  }
}
