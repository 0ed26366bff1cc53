import { connectivityState, Metadata, status } from "@grpc/grpc-js";
import type {
  CallOptions,
  ChannelCredentials,
  ChannelOptions,
  ClientUnaryCall,
  requestCallback,
  ServiceError,
} from "@grpc/grpc-js";
import { parseAddress } from "./address.ts";
import { maxMessageBytes, RegistryService, TaskService } from "./contract.ts";
import type * as pb from "./contract.ts";
import { channelSecurity } from "./tls.ts";
import type { ServeOptions } from "./types.ts";

interface Clients {
  registry: pb.RegistryServiceClient;
  tasks: pb.TaskServiceClient;
}

export type Rpc<Response> = (
  clients: Clients,
  ...rest: [Metadata, CallOptions, requestCallback<Response>]
) => ClientUnaryCall;

export type Answer<Response> = { response: Response; error?: never } | { error: ServiceError; response?: never };

const channelOptions: ChannelOptions = {
  "grpc.max_receive_message_length": maxMessageBytes,
  "grpc.enable_http_proxy": 0,
  "grpc.service_config_disable_resolution": 1,
  "grpc.dns_min_time_between_resolutions_ms": 1000,
  "grpc.initial_reconnect_backoff_ms": 50,
  "grpc.max_reconnect_backoff_ms": 1000,
  // Without a pool of its own, a new channel would take over the connection of the one that it replaces.
  "grpc.use_local_subchannel_pool": 1,
};

/** The connection to one registry address. It is made at the first request. */
export class Frontend {
  readonly address: string;
  readonly #credentials: ChannelCredentials;
  readonly #options: ChannelOptions;
  readonly #metadata = new Metadata();
  /** This is called when a connection ends: the frontend may have restarted, and forgotten the instance. */
  onLost = (): void => {};
  #clients: Clients | undefined;

  constructor(address: string, { token = "", registryTls }: ServeOptions) {
    this.address = String(address).trim();
    const { host, port } = parseAddress("registry", this.address);
    if (!host || !port) throw new Error(`the registry address "${this.address}" needs a host and a port`);
    const [security, options] = channelSecurity(registryTls, host);
    this.#credentials = security;
    this.#options = { ...channelOptions, ...options };
    // The error of grpc-js for such a value would quote it.
    if (/[^ -~]/.test(token.trim())) throw new Error("the registry token must be printable ASCII");
    if (token.trim()) this.#metadata.set("authorization", `Bearer ${token.trim()}`);
  }

  /** Makes one RPC, which ends after `limitMs` or when the signal fires. */
  async ask<Response>(rpc: Rpc<Response>, limitMs: number, signal: AbortSignal): Promise<Answer<Response>> {
    const clients = (this.#clients ??= this.#connect());
    const { promise, resolve } = Promise.withResolvers<Answer<Response>>();
    const call = rpc(clients, this.#metadata, { deadline: Date.now() + limitMs }, (error, response) =>
      resolve(error ? { error } : { response: response as Response }),
    );
    const cancel = () => call.cancel();
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    const answer = await promise;
    signal.removeEventListener("abort", cancel);
    // A connection that a relay has lost track of stays open, and would time out for ever.
    if (answer.error?.code === status.DEADLINE_EXCEEDED && this.#clients === clients) this.close();
    return answer;
  }

  close(): void {
    const clients = this.#clients;
    this.#clients = undefined;
    clients?.registry.close();
  }

  #connect(): Clients {
    const registry = new RegistryService(`dns:${this.address}`, this.#credentials, this.#options);
    const channel = registry.getChannel();
    const clients = { registry, tasks: new TaskService(this.address, this.#credentials, { channelOverride: channel }) };
    const watch = (state: connectivityState): void =>
      channel.watchConnectivityState(state, Infinity, () => {
        if (this.#clients !== clients) return;
        if (state === connectivityState.READY) this.onLost();
        watch(channel.getConnectivityState(false));
      });
    watch(channel.getConnectivityState(false));
    return clients;
  }
}
