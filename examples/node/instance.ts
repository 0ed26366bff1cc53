// What every backend needs, whatever it offers: the proof, the lease, notifications and the reports of tasks.
import { randomUUID, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { credentials, Metadata, status } from "@grpc/grpc-js";
import type { CallOptions, requestCallback, ServiceError } from "@grpc/grpc-js";
import { RegistryService, TaskService } from "./contract.ts";
import type { NotifyResponse__Output } from "./generated/mcpfront/v1/NotifyResponse.ts";
import type { RegisterResponse__Output } from "./generated/mcpfront/v1/RegisterResponse.ts";
import type { RegistryServiceClient } from "./generated/mcpfront/v1/RegistryService.ts";
import type { ReportTasksResponse__Output } from "./generated/mcpfront/v1/ReportTasksResponse.ts";
import type { TaskReport } from "./generated/mcpfront/v1/TaskReport.ts";
import type { TaskVerdict__Output } from "./generated/mcpfront/v1/TaskVerdict.ts";

type Rpc<Response> = (registry: RegistryServiceClient, options: CallOptions, done: requestCallback<Response>) => void;

const needsAPerson = [status.UNAUTHENTICATED, status.PERMISSION_DENIED, status.INVALID_ARGUMENT];
const maxChanges = 1000;

function connect(address: string): RegistryServiceClient {
  // Without a pool of its own, a new client would take over the connection of the one that it replaces.
  const options = { "grpc.max_reconnect_backoff_ms": 2000, "grpc.use_local_subchannel_pool": 1 };
  return new RegistryService(address, credentials.createInsecure(), options);
}

export class Instance {
  readonly #identity: { backend: string; id: string; secret: string };
  readonly #registries: { address: string; client: RegistryServiceClient }[];
  readonly #metadata = new Metadata();
  readonly #changed = new Set<string>();
  #publishing = false;

  constructor(backend: string, registries: string[], token: string | undefined) {
    this.#identity = { backend, id: randomUUID(), secret: randomUUID() };
    this.#registries = registries.map((address) => ({ address, client: connect(address) }));
    if (token) this.#metadata.set("authorization", `Bearer ${token}`);
  }

  /** Whether a call comes from a frontend, and is meant for this instance. */
  accepts(metadata: Metadata): boolean {
    const got = Buffer.from(`${metadata.get("mcpfront-instance-id")} ${metadata.get("mcpfront-instance-secret")}`);
    const want = Buffer.from(`${this.#identity.id} ${this.#identity.secret}`);
    return got.length === want.length && timingSafeEqual(got, want);
  }

  /** Holds a lease until `stop` fires, then gives it up. Throws if a frontend refuses it for good. */
  async stayRegistered(address: string, manifestDigest: string, stop: AbortSignal): Promise<void> {
    const instance = this.#identity;
    let reported: string | undefined;
    while (!stop.aborted) {
      const granted = await this.#ask<RegisterResponse__Output>((registry, options, done) =>
        registry.register({ instance, address, manifestDigest }, this.#metadata, options, done),
      );
      let pause = 1000;
      if (granted?.lease) {
        pause = (granted.lease.seconds * 1000 + granted.lease.nanos / 1e6) / 3;
        const refused = JSON.stringify(granted.refused);
        if (refused !== reported) console.error(`registered ${address}; refused: ${refused}`);
        reported = refused;
      }
      await sleep(pause, undefined, { signal: stop }).catch(() => {}); // It rejects when `stop` fires.
    }
    // The last registration has been waited for, so that it cannot overtake the deregistration.
    await this.#ask((registry, options, done) => registry.deregister({ instance }, this.#metadata, options, done));
  }

  /** Tells listeners that a resource changed, trying until a frontend has published it. */
  async notify(uri: string): Promise<void> {
    this.#changed.add(uri);
    if (this.#publishing) return;
    this.#publishing = true;
    try {
      while (this.#changed.size > 0) await this.#publish([...this.#changed].slice(0, maxChanges));
    } finally {
      this.#publishing = false;
    }
  }

  async #publish(uris: string[]): Promise<void> {
    // Taken out first, so that a change during the RPC is sent again.
    for (const uri of uris) this.#changed.delete(uri);
    const request = { instance: this.#identity, resources: uris.map((uri) => ({ uri })) };
    const published = await this.#ask<NotifyResponse__Output>((registry, options, done) =>
      registry.notify(request, this.#metadata, options, done),
    );
    for (const { name, reason } of published?.refused ?? []) console.error(`cannot notify ${name}: ${reason}`);
    if (published) return;
    for (const uri of uris) this.#changed.add(uri);
    await sleep(1000, undefined, { ref: false });
  }

  /** Reports one run of a task. Undefined means: try again later. An instance with thousands would send them in batches. */
  async reportTask(report: TaskReport): Promise<TaskVerdict__Output | undefined> {
    const response = await this.#ask<ReportTasksResponse__Output>((registry, options, done) =>
      new TaskService("", credentials.createInsecure(), { channelOverride: registry.getChannel() })
        .reportTasks({ instance: this.#identity, reports: [report] }, this.#metadata, options, done),
    );
    return response?.verdicts[0];
  }

  /** Tries each frontend once, the last good one first. Undefined means: try again later. */
  async #ask<Response>(rpc: Rpc<Response>): Promise<Response | undefined> {
    for (const registry of [...this.#registries]) {
      const { client } = registry;
      const [error, response] = await new Promise<[ServiceError | null, Response?]>((resolve) =>
        rpc(client, { deadline: Date.now() + 5000 }, (...outcome) => resolve(outcome)),
      );
      if (!error) return response;
      if (needsAPerson.includes(error.code)) throw error;
      console.error(`registry: ${error.message}`);
      // A connection that a relay has lost track of stays open, and would time out for ever.
      if (error.code === status.DEADLINE_EXCEEDED && registry.client === client) {
        client.close();
        registry.client = connect(registry.address);
      }
      this.#registries.push(...this.#registries.splice(this.#registries.indexOf(registry), 1));
    }
    return undefined;
  }
}
