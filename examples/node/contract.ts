// Loads the contract. `npm run check` generates its types; running needs none.
import { join } from "node:path";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType as Backend } from "./generated/backend.ts";
import type { ProtoGrpcType as Registry } from "./generated/registry.ts";
import type { ProtoGrpcType as Tasks } from "./generated/task.ts";

const definition = loadSync(["mcpfront/v1/backend.proto", "mcpfront/v1/registry.proto", "mcpfront/v1/task.proto"], {
  includeDirs: [join(import.meta.dirname, "../../proto")],
  defaults: true,
  oneofs: true,
  longs: Number,
  enums: String,
});

const loaded = loadPackageDefinition(definition) as unknown as Backend & Registry & Tasks;

export const { BackendService, RegistryService, TaskService } = loaded.mcpfront.v1;
