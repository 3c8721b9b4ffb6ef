import { isIPv6 } from "node:net";

/** As an address or a URL has them. */
export function hostAndPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
