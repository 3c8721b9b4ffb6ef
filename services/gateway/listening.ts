import { hostAndPort } from "../../libs/common/text/host-and-port.js";
import { Refusal } from "../../libs/contracts/refusal.js";

/** One of the gateway's servers, once it listens. */
export interface Listener {
  /** `host:port`, as a client on this machine would dial it. */
  readonly address: string;
  /** Takes no more connections, and closes the others once `drained` says that their calls have ended. */
  close(drained: Promise<void>): Promise<void>;
}

/** How long last answers get to reach their clients, before connections are cut. */
export const FAREWELL_MS = 1_000;

const LOOPBACK_OF_WILDCARD: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export function dialAddress(host: string, port: number): string {
  return hostAndPort(LOOPBACK_OF_WILDCARD[host] ?? host, port);
}

/** @param setting The variable that chose the port. */
export function cannotListen(host: string, port: number, setting: string, cause: Error): Refusal {
  // grpc-js keeps the system's error code only in its message.
  const code = /\bE[A-Z_]{4,}\b/.exec(cause.message)?.[0] ?? "the address is not usable";
  const message =
    code === "EADDRINUSE"
      ? `Port ${port} on ${host} is in use: stop what listens there, or set ${setting} to another port.`
      : `The gateway cannot listen on ${hostAndPort(host, port)} (${code}): check MUSTER_HOST and ${setting}.`;
  return new Refusal("unavailable", message, { port: String(port) }, { cause });
}
