import { hostAndPort } from "../../libs/common/text/host-and-port.js";
import { Refusal } from "../../libs/contracts/refusal.js";

/** One of the gateway's two servers, after it has started to listen. */
export interface Listener {
  /** `host:port`, as a client on this machine would dial it. */
  readonly address: string;
  /** Stops accepting connections, and resolves when the open ones have closed. */
  close(): Promise<unknown>;
  forceClose(): void;
}

/** How long the last responses get to reach their clients, before the connections are closed by force. */
const CLOSE_TIMEOUT_MS = 1_000;

/** @param drained Resolves when the running calls have ended. */
export async function closeListeners(listeners: readonly Listener[], drained: Promise<void>): Promise<void> {
  const closed = Promise.all(listeners.map((listener) => listener.close()));
  await drained;
  const timers = listeners.map((listener) => setTimeout(listener.forceClose, CLOSE_TIMEOUT_MS));
  await closed.finally(() => timers.forEach(clearTimeout));
}

const LOOPBACK_OF_WILDCARD: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export function dialAddress(host: string, port: number): string {
  return hostAndPort(LOOPBACK_OF_WILDCARD[host] ?? host, port);
}

/** @param setting The environment variable that sets the port. */
export function cannotListen(host: string, port: number, setting: string, cause: Error): Refusal {
  // grpc-js keeps the system's error code only in its message.
  const code = /\bE[A-Z_]{4,}\b/.exec(cause.message)?.[0] ?? "the address is not usable";
  const message =
    code === "EADDRINUSE"
      ? `Port ${port} on ${host} is in use: stop what listens there, or set ${setting} to another port.`
      : `The gateway cannot listen on ${hostAndPort(host, port)} (${code}): check MUSTER_HOST and ${setting}.`;
  return new Refusal("unavailable", message, { port: String(port) }, { cause });
}
