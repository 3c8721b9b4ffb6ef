import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type { AdminServiceDefinition, RedactedPlace } from "../../../libs/contracts/index.js";
import { RedactionServiceDefinition, type TextInRepository } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { readRedactedText } from "../../../libs/domain/redaction/redactor.js";
import { isOptionalService } from "../../../libs/domain/services/optional-services.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import { isAbsent } from "../../../libs/server/bus/caller.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { Redactions } from "./redactions.js";

const WAIT_MS = 500;

const NEVER_REACHED = [
  "Earlier backups and exports, and PostgreSQL's write-ahead log and freed disk space.",
  "Forges, outside trackers and git. A source brings the text back unless it is removed there too.",
  "What subscribers, notifiers, workers and agents have already received.",
  "Other repositories, apart from their copies of this one's titles.",
];

export function redactHandlers(
  context: ServiceContext,
  redactions: Redactions,
): Pick<Handlers<typeof AdminServiceDefinition>, "redact"> {
  return {
    async redact({ text, preview }, call) {
      const { id: repository_id, full_name: repository } = call.repository;
      const target = { repository_id, redaction_id: randomBytes(4).toString("hex"), text: readRedactedText(text) };
      const { services, places } = await findEverywhere(context, target, call);
      const absent = context.peers.filter((name) => !services.includes(name));
      const not_reached = [
        ...absent.map(
          (name) => `The ${name} service, which is not running. If it ever has, start it and redact again.`,
        ),
        ...NEVER_REACHED,
      ];
      if (preview) return { redaction_id: "", places, finished: false, not_reached };

      const { redaction_id } = target;
      await redactions.add({ ...target, repository, actor: call.actor, services, places });
      try {
        while (!(await redactions.tryToFinish(redaction_id))) await delay(WAIT_MS, undefined, { signal: call.signal });
        return { redaction_id, places, finished: true, not_reached };
      } catch (err) {
        context.logger.warn({ err, redaction_id }, "a redaction has not finished yet");
        return { redaction_id, places, finished: false, not_reached };
      }
    },
  };
}

/** Nothing has changed yet, so this is where a redaction is refused: for a service that is down, or for its text. */
async function findEverywhere(
  { bus, peers }: ServiceContext,
  target: TextInRepository,
  call: Call,
): Promise<{ services: string[]; places: RedactedPlace[] }> {
  const [services, places]: [string[], RedactedPlace[]] = [[], []];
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
  }
  return { services, places };
}
