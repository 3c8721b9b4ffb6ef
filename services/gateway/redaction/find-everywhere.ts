import { FleetServiceDefinition, type RedactedPlace } from "../../../libs/contracts/index.js";
import {
  RedactionServiceDefinition,
  RepositoryAccess,
  type TextInRepository,
} from "../../../libs/contracts/internal.js";
import { ignoring, Refusal } from "../../../libs/contracts/refusal.js";
import { isOptionalService } from "../../../libs/domain/services/optional-services.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { isAbsent } from "../../../libs/server/bus/caller.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";

export interface Findings {
  /** The services that answered. */
  readonly services: string[];
  readonly places: RedactedPlace[];
  readonly issue_ids: string[];
}

const TRACKER = "tracker-projection";
const byNumber = new Intl.Collator("en", { numeric: true }).compare;

/** Searches every service for the text, and changes nothing. Refuses if a service is down or the text cannot be removed. */
export async function findEverywhere(
  { bus, peers }: ServiceContext,
  target: TextInRepository,
  call: Call,
): Promise<Findings> {
  const [services, places]: [string[], RedactedPlace[]] = [[], []];
  const [issueIds, runIds] = [new Set<string>(), new Set<string>()];
  for (const name of peers) {
    const found = await bus
      .client(name, RedactionServiceDefinition)
      .findText({ target }, call)
      .catch((error: unknown) => (isOptionalService(name) && isAbsent(error) ? undefined : Promise.reject(error)));
    if (!found) continue;
    if (found.blocked_fields.length > 0) {
      const message = `Removing the text would break the field ${found.blocked_fields.join(" and ")} in the events of ${name}, so nothing was changed: give only the secret, or more of what stands around it.`;
      throw new Refusal("invalid_argument", message, { field: "text" });
    }
    services.push(name);
    places.push(...found.places);
    for (const id of found.issue_ids) issueIds.add(id);
    for (const id of found.run_ids) runIds.add(id);
  }

  // A `RedactDeleted` call has no repository in its context, and the tracker needs one.
  const repository = RepositoryAccess.fromPartial({ id: target.repository_id });
  const options = { context: { ...call.context, repository }, signal: call.signal };
  for (const id of runIds) {
    // A run that the tracker does not know must not keep a secret from being removed.
    const found = await bus
      .client(TRACKER, FleetServiceDefinition)
      .getRun({ id }, options)
      .catch(ignoring("not_found"));
    if (found?.run?.issue_id) issueIds.add(found.run.issue_id);
  }
  return { services, places, issue_ids: [...issueIds].sort(byNumber) };
}
