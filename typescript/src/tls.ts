import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import { credentials, ServerCredentials } from "@grpc/grpc-js";
import type { ChannelCredentials, ChannelOptions } from "@grpc/grpc-js";
import { checkOptions, naming } from "./checks.ts";
import type { ServeOptions } from "./types.ts";

/**
 * An empty `ca` must not pass for an absent one, which would trust other authorities or ask no client for a
 * certificate.
 */
function pem(name: string, value: string | Uint8Array | undefined): Buffer {
  const bytes = Buffer.from(value ?? "");
  if (!bytes.includes("-----BEGIN ")) throw new Error(`${name} must be the contents of a PEM file`);
  return bytes;
}

export function serverCredentials(tls: ServeOptions["tls"]): ServerCredentials {
  if (!tls) return ServerCredentials.createInsecure();
  return naming("tls", () => {
    checkOptions(tls, ["cert", "key", "clientCa"]);
    const [cert, key] = [pem("cert", tls.cert), pem("key", tls.key)];
    createSecureContext({ cert, key }); // grpc-js would only log that the two do not belong together.
    const clientCa = tls.clientCa === undefined ? null : pem("clientCa", tls.clientCa);
    return ServerCredentials.createSsl(clientCa, [{ cert_chain: cert, private_key: key }], clientCa !== null);
  });
}

export function channelSecurity(tls: ServeOptions["registryTls"], host: string): [ChannelCredentials, ChannelOptions] {
  if (!tls) return [credentials.createInsecure(), {}];
  return naming("registryTls", () => {
    checkOptions(tls, ["ca", "cert", "key", "serverName"]);
    const ca = tls.ca === undefined ? null : pem("ca", tls.ca);
    const mutual = tls.cert !== undefined || tls.key !== undefined;
    const [key, cert] = mutual ? [pem("key", tls.key), pem("cert", tls.cert)] : [null, null];
    const name = tls.serverName || host;
    const security = credentials.createSsl(ca, key, cert, {
      checkServerIdentity: (_, peer) => checkServerIdentity(name, peer),
    });
    // grpc-js always sends a server name, and Node refuses an IP address as one. The certificate is still checked for
    // `name`.
    return [security, { "grpc.ssl_target_name_override": isIP(name) ? "registry.invalid" : name }];
  });
}
