import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type { AdminServiceDefinition, RedactRequest, RedactResponse } from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { readRedactedText } from "../../../libs/domain/redaction/redactor.js";
import { classifyLines } from "../../../libs/domain/redaction/secret-lines.js";
import type { Call, Handlers } from "../../../libs/server/bus/call.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { findDeletedRepositories } from "../access/lookups.js";
import { checkRepositoryName, fullName } from "../access/names.js";
import type { AccessDatabase } from "../access/tables.js";
import { findEverywhere } from "./find-everywhere.js";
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
  db: AccessDatabase,
  redactions: Redactions,
): Pick<Handlers<typeof AdminServiceDefinition>, "redact" | "redactDeleted"> {
  /** Finds the text, and returns the step that removes it. Only the search can be refused. */
  async function prepare(
    { id: repository_id, full_name: repository }: StreamName,
    { text, preview }: RedactRequest,
    call: Call,
  ): Promise<() => Promise<RedactResponse>> {
    const target = { repository_id, redaction_id: randomBytes(4).toString("hex"), text: readRedactedText(text) };
    const { services, places, issue_ids } = await findEverywhere(context, target, call);
    const absent = context.peers.filter((name) => !services.includes(name));
    const not_reached = [
      ...absent.map((name) => `The ${name} service, which is not running. If it ever has, start it and redact again.`),
      ...NEVER_REACHED,
    ];
    const { secretLines: secret_lines, ordinaryLines: ordinary_lines } = classifyLines(text);
    const found = { places, issue_ids, not_reached, secret_lines, ordinary_lines };
    return async () => {
      if (preview) return { ...found, redaction_id: "", finished: false };
      await redactions.add({ ...target, repository, actor: call.actor, services, places });
      return { ...found, redaction_id: target.redaction_id, finished: await finish(target.redaction_id, call) };
    };
  }

  async function finish(redaction_id: string, { signal }: Call): Promise<boolean> {
    try {
      while (!(await redactions.tryToFinish(redaction_id))) await delay(WAIT_MS, undefined, { signal });
      return true;
    } catch (err) {
      context.logger.warn({ err, redaction_id }, "a redaction has not finished yet");
      return false;
    }
  }

  return {
    redact: async (request, call) => (await prepare(call.repository, request, call))(),

    async redactDeleted(request, call) {
      checkRepositoryName(request);
      const steps: (() => Promise<RedactResponse>)[] = [];
      for (const repository of await findDeletedRepositories(db, fullName(request)))
        steps.push(await prepare(repository, request, call));
      if (steps.length === 0) {
        const message = `No deleted repository has had the name ${quote(fullName(request))}: check the name, or redact it as one that exists.`;
        throw new Refusal("repository_not_found", message);
      }
      const responses: RedactResponse[] = [];
      for (const step of steps) responses.push(await step());
      return { redactions: responses };
    },
  };
}
