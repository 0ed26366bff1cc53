export { Backend } from "./backend.ts";
export { DeclinedError, ToolError } from "./errors.ts";
export type { Call, Caller, Message, PromptOptions, ResourceOptions, ServeOptions, ToolOptions } from "./types.ts";
