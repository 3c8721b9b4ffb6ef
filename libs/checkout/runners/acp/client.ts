import { Readable, Writable } from "node:stream";
import type * as acp from "@agentclientprotocol/sdk";
import { VERSION } from "../../../contracts/version.js";
import { TurnError } from "../errors.js";
import { asText } from "../events.js";
import { AGENT_GRACE_MS, type ProgramOptions, withProgram } from "../program.js";
import { classifyError } from "../provider-error.js";

export interface AcpOptions extends ProgramOptions {
  onUpdate?(update: acp.SessionUpdate): void;
  /** Returns whether to allow a tool call that the agent asks permission for. By default all are denied. */
  permits?(call: acp.ToolCallUpdate): boolean;
}

export interface AcpConnection {
  readonly agent: acp.ClientContext;
  /** The agent's name, version and capabilities. */
  readonly initialized: acp.InitializeResponse;
}

const AUTH_REQUIRED = -32000;

/** Starts an agent that speaks the Agent Client Protocol, and keeps it running while `use` talks to it. */
export async function withAcpAgent<Value>(
  command: readonly string[],
  options: AcpOptions,
  use: (connection: AcpConnection) => Promise<Value>,
): Promise<Value> {
  // The SDK is loaded on first use, because most commands never start an ACP agent.
  const { client, ndJsonStream, PROTOCOL_VERSION, RequestError } = await import("@agentclientprotocol/sdk");
  return withProgram(command, { ...options, graceMs: AGENT_GRACE_MS }, async ({ stdin, stdout, exit }) => {
    const stream = ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>);
    const connection = client({ name: "muster" })
      .onNotification("session/update", ({ params }) => options.onUpdate?.(params.update))
      .onRequest("session/request_permission", ({ params }) => answer(params, options))
      .connect(stream);
    try {
      const initialized = await connection.agent.request("initialize", {
        protocolVersion: PROTOCOL_VERSION,
        clientInfo: { name: "muster", version: VERSION },
        clientCapabilities: {},
      });
      if (initialized.protocolVersion !== PROTOCOL_VERSION)
        throw new TurnError(
          `it speaks version ${initialized.protocolVersion} of the protocol, and Muster ${PROTOCOL_VERSION}`,
        );
      return await use({ agent: connection.agent, initialized });
    } catch (error) {
      if (error instanceof RequestError) throw toTurnError(error);
      if (error instanceof TurnError) throw error;
      stdin.end();
      const ended = connection.signal.aborted ? (await exit).failure : undefined;
      throw new TurnError(ended ?? `it did not follow the Agent Client Protocol: ${(error as Error).message}`);
    }
  });
}

function answer(
  { toolCall, options }: acp.RequestPermissionRequest,
  { permits }: AcpOptions,
): acp.RequestPermissionResponse {
  // An "always" answer would be saved in the user's settings, so only the "once" options are used.
  const wanted = permits?.(toolCall) ? "allow_once" : "reject_once";
  const option = options.find(({ kind }) => kind === wanted);
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

/** Gemini CLI gives the provider's HTTP status as the error's code. */
function toTurnError({ code, message, data }: acp.RequestError): TurnError {
  if (code === AUTH_REQUIRED) return new TurnError(message, "no_access");
  const details = asText(data);
  const isGeneric = /^Internal error$/i.test(message) && details !== "";
  return classifyError({ message: isGeneric ? `${message}: ${details}` : message, status: code, details });
}
