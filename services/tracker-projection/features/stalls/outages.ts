import { sql } from "kysely";
import { LogServiceDefinition } from "../../../../libs/contracts/internal.js";
import { systemContext } from "../../../../libs/server/bus/call.js";
import { isForbidden } from "../../../../libs/server/bus/caller.js";
import { DATABASE_TIME } from "../../../../libs/server/event-store/clock.js";
import { hasFullDisk } from "../../../../libs/server/event-store/disk-problem.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { DEFER } from "../../../../libs/server/sql/compiler.js";
import type { TrackerDatabase } from "../../store/tables.js";

const PULSE_MS = 500;
/** If no replica has been reachable for this long, that is an outage. */
export const MIN_OUTAGE_MS = 3 * PULSE_MS;
/** The gateway is asked only while a lease could end within this time, so that an idle server does not ask it. */
const SOON_MS = 60_000;

/**
 * Keeps the time at which a heartbeat could last have got through: the tracker, PostgreSQL, NATS and the gateway were
 * all up. A gap in it is recorded as a stall of all repositories.
 */
export function recordOutages(context: ServiceContext, db: TrackerDatabase): void {
  const gateway = context.bus.client("gateway", LogServiceDefinition);
  let asksGateway = context.peers.includes("gateway");
  const isGatewayUp = async (): Promise<boolean> => {
    const options = { context: systemContext(), signal: AbortSignal.timeout(MIN_OUTAGE_MS) };
    try {
      return (await gateway.checkHealth({}, options)).ready;
    } catch (error) {
      // The NATS accounts of 0.1.0 forbid this call. That must not count as an outage, or no lease would ever end.
      if (isForbidden(error)) asksGateway = false;
      return false;
    }
  };
  let hasLeasesEnding = true;
  context.every(PULSE_MS, "record outages", async () => {
    // A full disk refuses heartbeats, but still has room for a pulse.
    if (!context.bus.connected || hasFullDisk(context.health)) return;
    if (hasLeasesEnding && asksGateway && !(await isGatewayUp())) return;
    hasLeasesEnding = await pulse(db);
  });
}

/** Returns whether a lease may end soon. */
function pulse(db: TrackerDatabase): Promise<boolean> {
  return db.transaction().execute(async (trx) => {
    // A pulse that a crash loses only makes the outage look a little longer, so it need not wait for the disk.
    await sql`set local synchronous_commit = off ${DEFER}`.execute(trx);
    const { rows } = await sql<{ soon: boolean }>`
      with previous as (select time, ${DATABASE_TIME} as now from last_reachable),
      outage as (
        insert into stalls (stream_id, from_time, until_time)
        select '', time, now from previous where now - time >= ${MIN_OUTAGE_MS}
      ),
      updated as (update last_reachable set time = ${DATABASE_TIME})
      select exists (select from issues where due_at < ${Date.now() + SOON_MS})
        or exists (select from runs where outcome = 'running') as soon`.execute(trx);
    return rows[0]?.soon ?? true;
  });
}
