// Loads the contract from the .proto files that the build puts beside this module.
import { join } from "node:path";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType as BackendFile } from "./generated/backend.ts";
import type { Duration, Duration__Output } from "./generated/google/protobuf/Duration.ts";
import type { ProtoGrpcType as TaskFile } from "./generated/task.ts";

export type { BackendServiceHandlers } from "./generated/mcpfront/v1/BackendService.ts";
export type { Call__Output as Call } from "./generated/mcpfront/v1/Call.ts";
export type { CallToolRequest__Output as CallToolRequest } from "./generated/mcpfront/v1/CallToolRequest.ts";
export type { CallToolResponse } from "./generated/mcpfront/v1/CallToolResponse.ts";
export type { Event } from "./generated/mcpfront/v1/Event.ts";
export type { Instance } from "./generated/mcpfront/v1/Instance.ts";
export type { Manifest } from "./generated/mcpfront/v1/Manifest.ts";
export type { NotifyResponse__Output as NotifyResponse } from "./generated/mcpfront/v1/NotifyResponse.ts";
export type { Progress } from "./generated/mcpfront/v1/Progress.ts";
export type { Prompt } from "./generated/mcpfront/v1/Prompt.ts";
export type { PromptResult } from "./generated/mcpfront/v1/PromptResult.ts";
export type { RegisterResponse__Output as RegisterResponse } from "./generated/mcpfront/v1/RegisterResponse.ts";
export type { RegistryServiceClient } from "./generated/mcpfront/v1/RegistryService.ts";
export type { ReportTasksResponse__Output as ReportTasksResponse } from "./generated/mcpfront/v1/ReportTasksResponse.ts";
export type { ResourceResult } from "./generated/mcpfront/v1/ResourceResult.ts";
export type { TaskReport } from "./generated/mcpfront/v1/TaskReport.ts";
export type { TaskRun__Output as TaskRun } from "./generated/mcpfront/v1/TaskRun.ts";
export type { TaskServiceClient } from "./generated/mcpfront/v1/TaskService.ts";
export type { TaskVerdict__Output as TaskVerdict } from "./generated/mcpfront/v1/TaskVerdict.ts";
export type { Tool } from "./generated/mcpfront/v1/Tool.ts";
export type { ToolResult } from "./generated/mcpfront/v1/ToolResult.ts";

const definition = loadSync(["mcpfront/v1/backend.proto", "mcpfront/v1/task.proto"], {
  includeDirs: [join(import.meta.dirname, "proto")],
  defaults: true,
  longs: Number,
  enums: String,
});
const loaded = loadPackageDefinition(definition) as unknown as BackendFile & TaskFile;

export const { BackendService, RegistryService, TaskService } = loaded.mcpfront.v1;

/** This is the limit of one message, with room for the headers and the caller that join the arguments. */
export const maxMessageBytes = 17 << 20;

/** This lease stands in until a frontend has granted one. */
export const assumedLeaseMs = 10_000;

export const toMs = (duration: Duration__Output | null): number =>
  duration ? duration.seconds * 1000 + duration.nanos / 1e6 : 0;

export const toDuration = (ms: number): Duration => ({
  seconds: Math.floor(ms / 1000),
  nanos: Math.floor((ms % 1000) * 1e6),
});

export const toJson = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

/** Reads a field that holds a JSON object. Anything else counts as an empty one. */
export function fromJson(bytes: Buffer | undefined): Record<string, unknown> {
  try {
    return bytes?.length ? fieldsOf(JSON.parse(bytes.toString())) : {};
  } catch {
    return {};
  }
}

export const fieldsOf = (value: unknown): Record<string, unknown> => (typeof value === "object" ? { ...value } : {});

/**
 * Copies a message with its lone surrogates replaced. They would be sent as invalid UTF-8, which fails the whole RPC.
 */
export function wellFormed<Message>(message: Message): Message {
  if (typeof message === "string") return message.toWellFormed() as Message;
  if (Array.isArray(message)) return message.map(wellFormed) as Message;
  if (typeof message !== "object" || message === null || message instanceof Uint8Array) return message;
  return Object.fromEntries(Object.entries(message).map(([name, value]) => [name, wellFormed(value)])) as Message;
}
