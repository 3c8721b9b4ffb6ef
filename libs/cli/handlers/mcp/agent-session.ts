import { randomBytes } from "node:crypto";
import { findCheckoutRoot } from "../../../client/checkout.js";
import { resolveConnection } from "../../../client/connection.js";
import { createJsonClient, type JsonClient } from "../../../client/json-client.js";
import { findRepository, fullName, type RepositoryName } from "../../../client/repository.js";
import { musterHome } from "../../../common/home.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import type { AgentClient } from "../../options/agent-clients.js";
import { profileEnv, profileOfFolder, profilePath, readProfile } from "./profile.js";
import { autoStartingClient } from "./start-stack.js";

/** How this process calls Muster for its agent. */
export interface AgentSession {
  readonly repository: RepositoryName | undefined;
  /** Starts the local stack if need be. */
  readonly client: JsonClient;
  /** Never starts the stack, so that a background lease renewal cannot undo a `muster down`. */
  readonly passiveClient: JsonClient;
}

/** `muster mcp install` has not been run for this client and repository. */
export class NotInstalled extends Refusal {
  constructor({ name, title }: AgentClient, repository: RepositoryName | undefined) {
    const place = repository ? fullName(repository) : "this folder";
    const advice = `run \`muster mcp install ${name}\` in the checkout, then restart ${title}`;
    super("unauthenticated", `${title} has no token for ${place}: ${advice}.`);
  }
}

/** With `agentClient`, the session uses that client's saved token, and never falls back on the admin token. */
export async function openAgentSession(
  { options, repoFlag, cwd, env: inherited }: Invocation<{ home: string | undefined }>,
  agentClient: AgentClient | undefined,
): Promise<AgentSession> {
  const home = musterHome({ ...inherited, MUSTER_HOME: options.home ?? inherited.MUSTER_HOME });
  const actor = inherited.MUSTER_ACTOR?.trim() || `${agentClient?.name ?? "agent"}-${randomBytes(3).toString("hex")}`;
  let env: NodeJS.ProcessEnv = { ...inherited, MUSTER_HOME: home, MUSTER_ACTOR: actor };
  let repository = await findRepository({ flag: repoFlag, env, cwd });

  if (agentClient) {
    const isNamed = Boolean(repoFlag ?? env.MUSTER_REPO);
    const profile =
      (repository && readProfile(profilePath(home, agentClient.name, repository))) ??
      (isNamed ? undefined : profileOfFolder(home, agentClient.name, findCheckoutRoot(cwd) ?? cwd));
    if (!profile) throw new NotInstalled(agentClient, repository);
    env = profileEnv(env, profile);
    repository = profile.repository;
  }
  const passiveClient = createJsonClient(() => resolveConnection(env));
  return { repository, client: autoStartingClient(passiveClient, env), passiveClient };
}
