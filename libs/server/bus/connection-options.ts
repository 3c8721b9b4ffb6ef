import { checkServerIdentity, type PeerCertificate } from "node:tls";
import type { NodeConnectionOptions } from "@nats-io/transport-node";

/** @param url One address or several with commas between. The first holds the credentials. */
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
 * A server must prove to be one of those that the operator named. Left alone, nats.js checks the certificate of a
 * server that is dialled by its IP address against the name `localhost`.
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
