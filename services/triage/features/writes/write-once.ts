import { sql } from "kysely";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import { ForgeWriteRequested } from "../../../../libs/contracts/index.js";
import type { Codec } from "../../../../libs/contracts/service-definition.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { LeaseHolder } from "../../model/decide-write.js";
import type { TriageSession } from "../../store/triage-view.js";
import type { TriageContext } from "../context.js";

/** Where a finished write can be seen on the forge. */
export interface WriteLocation {
  readonly url: string;
  readonly thread_id: string;
}

/** A pull request, comment, review or status to create on a forge. */
export interface Write<Found extends WriteLocation, Response> {
  readonly request: Pick<ForgeWriteRequested, "marker" | "kind" | "target" | "text">;
  readonly codec: Codec<Response>;
  /** Looks for the write on the forge, where an earlier attempt may have made it. */
  find(): Promise<Found | undefined>;
  perform(): Promise<Found>;
  respond(found: Found, created: boolean, session: TriageSession): Promise<Response> | Response;
}

/**
 * Logs the intent to write, makes the write, and logs the result. Only the forge knows whether an interrupted attempt
 * succeeded, so the forge is checked first. A lock on the marker keeps attempts from overlapping, on any replica.
 */
export function writeOnce<Found extends WriteLocation, Response>(
  { store, sideDb }: TriageContext,
  call: Call,
  { run }: LeaseHolder,
  write: Write<Found, Response>,
): Promise<Response> {
  const { marker } = write.request;
  const cause = { actor: call.actor, correlationId: call.context.correlation_id, causationId: call.id };
  return sideDb.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(hashtextextended(${`triage:write:${marker}`}, 0))`.execute(trx);
    const earlier = await write.find();
    if (!earlier) {
      const value = ForgeWriteRequested.fromPartial({ ...write.request, run_id: run.id, job_id: run.job_id });
      const requested: EventBody = { $case: "forge_write_requested", value };
      await store.systemCommand(call.repository, ({ append }) => append(requested), cause);
    }
    const found = earlier ?? (await write.perform());
    const value = { marker, url: found.url, thread_id: found.thread_id };
    return store.command(call, write.codec, async (session) => {
      if (!earlier) await session.append({ $case: "forge_write_done", value });
      return write.respond(found, !earlier, session);
    });
  });
}
