import { AudienceServiceDefinition, type FindAudienceRequest } from "../../contracts/internal.js";
import type { Bus } from "../bus/bus.js";
import { systemContext } from "../bus/call.js";
import type { StreamName } from "./session.js";

/**
 * Asks the gateway for a repository by name or id, and throws `repository_not_found` if there is none. `readers` maps each of
 * the requested accounts that can see the repository to the spelling that the account was created with.
 */
export async function lookUpRepository(
  bus: Bus,
  request: Partial<FindAudienceRequest>,
): Promise<{
  stream: StreamName;
  readers: ReadonlyMap<string, string>;
  maintainers: readonly string[];
  archived: boolean;
}> {
  const gateway = bus.client("gateway", AudienceServiceDefinition);
  const { repository_id: id, repository, ...found } = await gateway.findAudience(request, { context: systemContext() });
  const readers = new Map(Object.entries(found.accounts));
  return { stream: { id, full_name: repository }, readers, maintainers: found.maintainers, archived: found.archived };
}
