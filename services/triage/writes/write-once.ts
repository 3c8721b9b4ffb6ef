import { sql } from "kysely";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { ForgeWriteRequested } from "../../../libs/contracts/index.js";
import type { Codec } from "../../../libs/contracts/service-definition.js";
import type { Call } from "../../../libs/server/bus/call.js";
import type { TriageDatabase } from "../store/tables.js";
import type { TriageSession, TriageStore } from "../store/triage-view.js";
import type { Holder } from "./decide.js";

/** Where a write is, once it has been made. */
export interface Place {
  readonly url: string;
  readonly thread_id: string;
}

/** Something to be done on a forge. */
export interface Write<Found extends Place, Response> {
  readonly request: Pick<ForgeWriteRequested, "marker" | "kind" | "target" | "text">;
  readonly codec: Codec<Response>;
  /** Looks for it on the forge. */
  find(): Promise<Found | undefined>;
  perform(): Promise<Found>;
  answer(found: Found, created: boolean, session: TriageSession): Promise<Response> | Response;
}

/**
 * Records a write, makes it, and records that. Only the forge knows whether a try that was cut off got through, so
 * it is asked first, under a lock that keeps two tries apart on any replica.
 *
 * @param locks Not the store's pool, since a write holds one of its connections while it waits for the store.
 */
export function writeOnce<Found extends Place, Response>(
  { store, locks }: { store: TriageStore; locks: TriageDatabase },
  call: Call,
  { run }: Holder,
  write: Write<Found, Response>,
): Promise<Response> {
  const { marker } = write.request;
  const cause = { actor: call.actor, correlationId: call.context.correlation_id, causationId: call.id };
  return locks.transaction().execute(async (trx) => {
    await sql`select pg_advisory_xact_lock(hashtextextended(${`triage:write:${marker}`}, 0))`.execute(trx);
    const earlier = await write.find();
    if (!earlier) {
      const value = ForgeWriteRequested.fromPartial({ ...write.request, run_id: run.id, job_id: run.job_id });
      await store.systemCommand(
        call.repository,
        ({ append }) => append({ $case: "forge_write_requested", value }),
        cause,
      );
    }
    const found = earlier ?? (await write.perform());
    const done: EventBody = {
      $case: "forge_write_done",
      value: { marker, url: found.url, thread_id: found.thread_id },
    };
    return store.command(call, write.codec, async (session) => {
      if (!earlier) await session.append(done);
      return write.answer(found, !earlier, session);
    });
  });
}
