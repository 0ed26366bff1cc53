export { Backend } from "./backend.ts";
export { ToolError } from "./errors.ts";
export type { Call, Caller, Message, PromptOptions, ResourceOptions, ServeOptions, ToolOptions } from "./types.ts";
