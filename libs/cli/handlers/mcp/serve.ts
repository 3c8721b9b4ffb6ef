import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { JsonClient } from "../../../client/json-client.js";
import type { Invoke, JsonObject } from "../../../client/mcp/invoke.js";
import { LeaseKeeper } from "../../../client/mcp/lease-keeper.js";
import { createMcpServer } from "../../../client/mcp/server.js";
import { stringifyJson } from "../../../contracts/exact-number.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { findClient } from "../../options/agent-clients.js";
import { type AgentSession, openAgentSession } from "./agent-session.js";

/** This is well above the gateway's limit. The gateway refuses one call, but the transport would end the session. */
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** Serves until the agent's client closes stdin. Nothing but the protocol is written to stdout. */
export async function serve(
  invocation: Invocation<{ profile: string | undefined; home: string | undefined; compact: boolean }>,
): Promise<void> {
  const { options, terminal } = invocation;
  const warn = (error: unknown): void => terminal.warn(error instanceof Error ? error.message : String(error));
  const agentClient = options.profile === undefined ? undefined : findClient(options.profile);
  const session = await openAgentSession(invocation, agentClient).catch(refusingSession);
  const leases = new LeaseKeeper(invokeThrough(session.client), invokeThrough(session.passiveClient));

  if (process.stdin.isTTY)
    terminal.note("Speaking MCP on stdin. To connect an agent, run `muster mcp install CLIENT`.");
  // Not awaited: clients give a server only seconds to answer, and a stack may need longer to start.
  session.client.call("AccessService/GetCaller", {}).catch(warn);

  const connection = {
    invoke: leases.invoke,
    stringify: stringifyJson,
    defaultRepository: session.repository,
    keepsLeases: true,
    isInRun: Boolean(invocation.env.MUSTER_RUN),
    isCompact: options.compact,
    onError: warn,
  };
  await new Promise<void>((resolve) => {
    serveStdio(() => createMcpServer(connection), { transport: stdioTransport(resolve), onerror: warn });
  });
  leases.stop();
}

/** Clients hide why a server exited, so a set-up error is returned from every tool call, where the agent sees it. */
function refusingSession(error: unknown): AgentSession {
  if (!(error instanceof Refusal)) throw error;
  const client = { call: (): Promise<never> => Promise.reject(error) };
  return { repository: undefined, client, passiveClient: client };
}

function invokeThrough(client: JsonClient): Invoke {
  return (path, request, options) => client.call(path, request, options) as Promise<JsonObject>;
}

/** `serveStdio` overwrites the transport's `onclose`, so this overrides `close` instead. */
function stdioTransport(onClosed: () => void): StdioServerTransport {
  return new (class extends StdioServerTransport {
    override close(): Promise<void> {
      return super.close().finally(onClosed);
    }
  })(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
}
