export interface Address {
  /** This may be empty. An IPv6 address has no brackets here. */
  host: string;
  port: number;
}

/** Reads the "host:port" of an option. */
export function parseAddress(option: string, text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([\dA-Fa-f:.]+)\]|([\w.-]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) {
    throw new Error(`the ${option} address ${JSON.stringify(text)} is not a host and port, such as "127.0.0.1:9001"`);
  }
  return { host: bracketed ?? plain ?? "", port: Number(port) };
}

export const formatAddress = ({ host, port }: Address): string =>
  host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
