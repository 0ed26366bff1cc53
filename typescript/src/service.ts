import { createHash, timingSafeEqual } from "node:crypto";
import { Server, ServerInterceptingCall, status } from "@grpc/grpc-js";
import type { Metadata, ServerInterceptor, ServerWritableStream } from "@grpc/grpc-js";
import { BackendService, maxMessageBytes, toJson, wellFormed } from "./contract.ts";
import type * as pb from "./contract.ts";
import type { Offers } from "./offers.ts";
import { logFailure, reasons } from "./round.ts";
import type { Outcome, Round } from "./round.ts";
import type { Tasks } from "./tasks.ts";
import type { Logger } from "./types.ts";

/** Progress is dropped while this many events wait for a slow client. */
const maxQueuedEvents = 1000;
const shuttingDown = "the instance is shutting down";

type Stream<Result> = ServerWritableStream<
  { call: pb.Call | null },
  { result?: Result | null; event?: pb.Event | null }
>;

/** The BackendService of one instance. */
export class Service {
  readonly server: Server;
  readonly digest: string;
  /** An instance that is "leaving" still takes calls, but no frontend may take it for alive. */
  state: "serving" | "leaving" | "closed" = "serving";
  /** This counts the calls in flight. */
  calls = 0;
  readonly #logger: Logger;

  constructor(instance: pb.Instance, offers: Offers, tasks: Tasks, logger: Logger) {
    const manifest = wellFormed(offers.manifest());
    const digest = (this.digest = createHash("sha256").update(toJson(manifest)).digest("hex"));
    this.#logger = logger;
    // grpc-js answers the contract's other RPCs with UNIMPLEMENTED.
    const handlers: Pick<pb.BackendServiceHandlers, "Describe" | "CallTool" | "ReadResource" | "GetPrompt"> = {
      Describe: ({ request }, done) => {
        if (this.state !== "serving") done({ code: status.UNAVAILABLE, details: shuttingDown });
        else done(null, request.knownDigest === digest ? { digest } : { digest, manifest });
      },
      CallTool: (stream) => this.#answer(stream, (round) => tasks.serve(round, stream.request)),
      ReadResource: (stream) => this.#answer(stream, (round) => offers.readResource(round, stream.request.uri)),
      GetPrompt: (stream) =>
        this.#answer(stream, (round) => offers.getPrompt(round, stream.request.name, stream.request.arguments)),
    };
    this.server = new Server({
      interceptors: [checkProof(instance)],
      "grpc.max_receive_message_length": maxMessageBytes,
    });
    this.server.addService(BackendService.service, handlers);
  }

  /** Sends any progress, and then exactly one outcome. */
  async #answer<Result>(stream: Stream<Result>, handle: (round: Round) => Promise<Outcome<Result>>): Promise<void> {
    const end = (outcome: Outcome<Result>): void => {
      if (stream.cancelled) return;
      stream.write(wellFormed(outcome ?? {}));
      stream.end();
    };
    if (this.state === "closed")
      return end({ event: { refusal: { kind: "REFUSAL_KIND_UNAVAILABLE", message: shuttingDown } } });

    const { call } = stream.request;
    const cancel = new AbortController();
    stream.once("cancelled", () => cancel.abort(reasons.cancelled));
    const round: Round = {
      call,
      signal: cancel.signal,
      fail: (subject, error) => logFailure(this.#logger, subject, error),
      progress(progress) {
        if (call?.wantsProgress && stream.writable && stream.writableLength < maxQueuedEvents)
          stream.write(wellFormed({ event: { progress } }));
      },
    };
    this.calls++;
    try {
      end(await handle(round));
    } catch (error) {
      end({ event: { failure: { reference: round.fail(stream.getPath(), error) } } });
    } finally {
      this.calls--;
    }
  }
}

/** Refuses every RPC that lacks the instance's id and secret, before its request is read. */
function checkProof({ id, secret }: pb.Instance): ServerInterceptor {
  const wanted = Buffer.from(`${id} ${secret}`);
  const proves = (metadata: Metadata): boolean => {
    const given = Buffer.from(`${metadata.get("mcpfront-instance-id")} ${metadata.get("mcpfront-instance-secret")}`);
    return given.length === wanted.length && timingSafeEqual(given, wanted);
  };
  return (_method, call) =>
    new ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMetadata(metadata, proceed) {
            if (proves(metadata)) proceed(metadata);
            else
              call.sendStatus({
                code: status.UNAUTHENTICATED,
                details: "the call does not prove that it comes from a frontend of this instance",
              });
          },
        }),
    });
}
