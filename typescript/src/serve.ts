// Runs one instance of a backend, from its first registration to the end of its drain.
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import type { Server } from "@grpc/grpc-js";
import { formatAddress, parseAddress } from "./address.ts";
import { checkOptions, naming } from "./checks.ts";
import { Failover } from "./failover.ts";
import { Frontend } from "./frontend.ts";
import { Lease } from "./lease.ts";
import type { Offers } from "./offers.ts";
import { Service } from "./service.ts";
import { Tasks } from "./tasks.ts";
import { serverCredentials } from "./tls.ts";
import type { Logger, ServeOptions } from "./types.ts";
import { Bell, maxTimerMs, pause, until } from "./wait.ts";

/** This is how long frontends take to hear that an instance has left. */
const lingerMs = 1000;
/** This bounds each wait for a frontend once the last call has ended. */
const flushMs = 3000;

export async function serve(backend: string, offers: Offers, options: ServeOptions): Promise<void> {
  naming("serve", () => check(options));
  const { logger = console, drainMs = 25_000 } = options;
  const frontends = options.register.map((address) => new Frontend(address, options));
  const instance = { backend, id: randomUUID(), secret: randomUUID() };
  const tasks = new Tasks(offers);
  const service = new Service(instance, offers, tasks, logger);
  const finished = new AbortController();
  const stop = options.signal ?? onTermination(finished.signal);
  const reporting = tasks.reports.run(instance, new Failover(frontends, logger), finished.signal);
  try {
    const address = await listen(service.server, options);
    const lease = new Lease({ instance, address, manifestDigest: service.digest }, frontends, offers.changes, logger);
    await lease.keep(stop);
    await drain(service, lease, tasks, drainMs, logger);
  } finally {
    finished.abort();
    await reporting;
    for (const frontend of frontends) frontend.close();
    await close(service);
  }
}

function check(options: ServeOptions): void {
  checkOptions(options, [
    "register",
    "token",
    "registryTls",
    "listen",
    "advertise",
    "tls",
    "drainMs",
    "signal",
    "logger",
  ]);
  const { register, drainMs = 1 } = options;
  if (!Array.isArray(register) || register.length === 0)
    throw new Error('register must list registry addresses, such as ["127.0.0.1:9001"]');
  if (!Number.isInteger(drainMs) || drainMs < 1 || drainMs > maxTimerMs)
    throw new Error(`drainMs must be a whole number from 1 to ${maxTimerMs}`);
}

/**
 * Returns a signal that fires at the first SIGINT or SIGTERM. A second one ends the process, as Node does by default.
 */
function onTermination(finished: AbortSignal): AbortSignal {
  const stop = new AbortController();
  const forget = () => process.off("SIGINT", terminate).off("SIGTERM", terminate);
  const terminate = (): void => {
    forget();
    stop.abort();
  };
  process.on("SIGINT", terminate).on("SIGTERM", terminate);
  finished.addEventListener("abort", forget);
  return stop.signal;
}

/** Starts the server, and returns the address to register. */
async function listen(server: Server, options: ServeOptions): Promise<string> {
  const { host, port } = parseAddress("listen", options.listen ?? "127.0.0.1:0");
  const advertised = options.advertise === undefined ? undefined : parseAddress("advertise", options.advertise);
  const security = serverCredentials(options.tls);
  const bind = (host: string) =>
    promisify(server.bindAsync).call(server, `dns:${formatAddress({ host, port })}`, security);
  // "::" takes IPv4 too, but a machine without IPv6 refuses it.
  const bound = await (host ? bind(host) : bind("::").catch(() => bind("0.0.0.0")));
  // With no host, the frontend takes the address that the registration comes from.
  return formatAddress({
    host: advertised?.host ?? (["0.0.0.0", "::"].includes(host) ? "" : host),
    port: advertised?.port || bound,
  });
}

/** Leaves in the contract's order. Changes are published all through it. */
async function drain(service: Service, lease: Lease, tasks: Tasks, drainMs: number, logger: Logger): Promise<void> {
  const draining = AbortSignal.timeout(drainMs);
  service.state = "leaving";
  const known = await lease.deregister(draining);
  const [drained, giveUp] = [new AbortController(), new AbortController()];
  const flushed = known ? lease.flush(drained.signal, giveUp.signal) : undefined;
  if (known) await pause(lingerMs, draining);

  service.state = "closed";
  tasks.beginLeaving();
  await until(() => service.calls === 0 && !tasks.busy, draining);
  const released = tasks.releaseAll();
  if (service.calls + released > 0)
    logger.warn(`${service.calls} calls and ${released} tasks outlasted the drain of ${drainMs} ms`);

  drained.abort();
  const timer = setTimeout(() => giveUp.abort(), flushMs);
  await Promise.all([flushed, until(() => !tasks.reports.pending, giveUp.signal)]);
  clearTimeout(timer);
  if (tasks.reports.pending)
    logger.error("the outcomes of some tasks are lost: no frontend recorded them before the shutdown");
}

async function close({ server, calls }: Service): Promise<void> {
  if (calls === 0) {
    // The last answers may not be on the wire yet.
    const closed = new Bell();
    server.tryShutdown(() => closed.ring());
    await closed.wait(flushMs);
  }
  server.forceShutdown();
}
