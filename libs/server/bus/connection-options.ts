import { checkServerIdentity, type PeerCertificate } from "node:tls";
import type { NodeConnectionOptions } from "@nats-io/transport-node";

/** @param url One or more comma-separated addresses. The credentials are taken from the first. */
export function connectionOptions(url: string): NodeConnectionOptions {
  const addresses = url.split(",").map((address) => new URL(address.trim()));
  const { username = "", password = "" } = addresses[0] ?? {};
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  return {
    servers: addresses.map(({ host }) => host),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
    ...(addresses.some(({ protocol }) => protocol === "tls:") ? { tls: tlsOptions(addresses) } : {}),
  };
}

/**
 * Accepts a certificate for any of the configured hosts. By default, when nats.js connects to an IP address, it checks
 * the certificate against the name `localhost`.
 */
function tlsOptions(addresses: readonly URL[]): object {
  const hosts = addresses.map(({ hostname }) => hostname.replace(/^\[|\]$/g, ""));
  return {
    checkServerIdentity(_dialled: string, certificate: PeerCertificate): Error | undefined {
      const mismatches = hosts.map((host) => checkServerIdentity(host, certificate));
      return mismatches.every(Boolean) ? mismatches[0] : undefined;
    },
  };
}
