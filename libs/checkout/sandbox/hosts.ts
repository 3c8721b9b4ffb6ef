/** The names under which a command reaches the loopback interface of its own sandbox, and not the proxy. */
export const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];

export interface Address {
  readonly host: string;
  readonly port: string | undefined;
}

export function parseAddress(entry: string): Address {
  const [, host = entry, port] = /^(.*):(\d+)$/.exec(entry) ?? [];
  return { host: host.toLowerCase(), port };
}

/** Returns `host:port`, or undefined if the text is not an HTTP or WebSocket URL. */
export function addressOf(url: string): string | undefined {
  if (!/^(http|ws)s?:/i.test(url) || !URL.canParse(url)) return undefined;
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol.endsWith("s:") ? 443 : 80)}`;
}

/** Returns the entries that are on the machine's loopback interface, one for each port and version of IP. */
export function loopbackAddresses(network: readonly string[]): Address[] {
  const addresses = network.map(parseAddress).filter(({ host, port }) => port && LOOPBACK_NAMES.includes(host));
  return [...new Map(addresses.map((address) => [`${address.host === "[::1]"} ${address.port}`, address])).values()];
}
