import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { quote, Refusal } from "../../libs/contracts/refusal.js";
import type { Settings } from "../../libs/server/runtime/settings.js";

export const LOOPBACK = "127.0.0.1";

export interface WantedPort {
  /** The environment variable that sets the port. */
  readonly variable: string;
  readonly host: string;
  readonly port: number;
}

export function httpPort({ host, httpPort }: Settings): WantedPort {
  return { variable: "MUSTER_HTTP_PORT", host, port: httpPort };
}

export function gatewayPorts(settings: Settings): WantedPort[] {
  return [{ variable: "MUSTER_GRPC_PORT", host: settings.host, port: settings.grpcPort }, httpPort(settings)];
}

export function freePort(): Promise<number> {
  return tryListening(LOOPBACK, 0);
}

/** Throws unless Muster can listen on all of these ports. */
export async function checkPorts(wanted: readonly WantedPort[]): Promise<void> {
  for (const entry of wanted) {
    const { variable, host, port } = entry;
    const duplicate = wanted.find((other) => other !== entry && other.port === port && port !== 0);
    if (duplicate) {
      const message = `${variable} and ${duplicate.variable} are both ${port}: give each its own port.`;
      throw new Refusal("invalid_argument", message);
    }
    await tryListening(host, port).catch((cause: NodeJS.ErrnoException) => {
      const reason = cause.code === "EADDRINUSE" ? "already_exists" : "invalid_argument";
      throw new Refusal(reason, describeFailure(entry, cause), { variable }, { cause });
    });
  }
}

function describeFailure({ variable, host, port }: WantedPort, { code }: NodeJS.ErrnoException): string {
  const choose = `set ${variable} to another port (0 picks a free one)`;
  if (code === "EADDRINUSE") return `Port ${port} is in use: stop the program that has it, or ${choose}.`;
  if (code === "EACCES") return `This user may not listen on port ${port}: ${choose}.`;
  return `Muster cannot listen on ${quote(host)} (${code}): set MUSTER_HOST to an address of this machine.`;
}

async function tryListening(host: string, port: number): Promise<number> {
  const server = createServer((socket) => socket.destroy()).listen(port, host);
  await once(server, "listening");
  const bound = (server.address() as AddressInfo).port;
  await once(server.close(), "close");
  return bound;
}
