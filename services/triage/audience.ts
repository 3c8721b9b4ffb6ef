import { AudienceServiceDefinition } from "../../libs/contracts/internal.js";
import type { Bus } from "../../libs/server/bus/bus.js";
import { systemContext } from "../../libs/server/bus/call.js";
import type { StreamName } from "../../libs/server/event-store/session.js";

export interface Audience {
  readonly stream: StreamName;
  /** From each name that can see the repository now to its account's own spelling. */
  readonly accounts: ReadonlyMap<string, string>;
  /** Empty unless asked for. */
  readonly maintainers: readonly string[];
}

/** Asks the gateway for a repository by name. One that does not exist is refused as `repository_not_found`. */
export async function findAudience(
  bus: Bus,
  repository: string,
  accounts: string[],
  { with_maintainers = false } = {},
): Promise<Audience> {
  const found = await bus
    .client("gateway", AudienceServiceDefinition)
    .findAudience({ repository, accounts, with_maintainers }, { context: systemContext() });
  return {
    stream: { id: found.repository_id, full_name: found.repository },
    accounts: new Map(Object.entries(found.accounts)),
    maintainers: found.maintainers,
  };
}
