import type { Invocation } from "../../framework/invocation.js";
import { findClient } from "../../options/agent-clients.js";
import { NotInstalled, openAgentSession } from "./agent-session.js";

/** Prints the text of `prime` in the JSON format that the client adds to a new session. */
export async function sessionHook(invocation: Invocation<{ home: string | undefined }>): Promise<void> {
  const agentClient = findClient(invocation.args[0] ?? "");
  try {
    const { client, repository } = await openAgentSession(invocation, agentClient);
    const { text } = await client.call("TrackerService/Prime", { ...repository });
    await invocation.terminal.writeJson(agentClient.hook.output(text));
  } catch (error) {
    // A hook in the user's own folder runs in every project, also those that do not use Muster.
    if (!(error instanceof NotInstalled && agentClient.userFolder)) throw error;
    await invocation.terminal.writeJson({});
  }
}
