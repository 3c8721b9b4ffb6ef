import { sql } from "kysely";
import { MAX_CLOCK_SKEW_MS } from "../../domain/clock-skew.js";
import type { ServiceContext } from "../runtime/service.js";
import { DATABASE_TIME, isInFuture } from "./clock.js";
import type { EventStore } from "./event-store.js";
import type { View } from "./views.js";

/** How long `muster status` shows that a stream's time was set back. */
const SHOW_STEP_MS = 3600_000;

/** Sets back the time of streams that a wrong clock has written to, and reports wrong clocks in `muster status`. */
export async function checkClock<Tables, StreamView extends View>(
  { health, logger }: Pick<ServiceContext, "health" | "logger">,
  store: EventStore<Tables, StreamView>,
): Promise<void> {
  const show = (key: string, problem: string | false | undefined): void => {
    if (!problem) health.resolve(key);
    else if (health.report(key, problem)) logger.warn(problem);
  };

  const before = Date.now();
  const { rows } = await sql<{ time: number }>`select ${DATABASE_TIME} as time`.execute(store.log);
  const databaseTime = rows[0]?.time ?? before;
  const direction =
    (before > databaseTime + MAX_CLOCK_SKEW_MS && "ahead of") ||
    (Date.now() < databaseTime - MAX_CLOCK_SKEW_MS && "behind");
  show(
    "clock skew",
    direction &&
      `This server's clock is over a minute ${direction} PostgreSQL's, so leases and tokens end at the wrong time: set both clocks.`,
  );

  const streams = store.log.selectFrom("streams").select(["id", "repository as full_name", "head_time"]);
  for (const { head_time, ...stream } of await streams.where("head_time", ">", databaseTime).execute()) {
    // Taking a stream's lock sets its time back, even if the command appends nothing.
    if (isInFuture(head_time, databaseTime)) await store.systemCommand(stream, async () => {});
  }

  const step = await store.log
    .selectFrom("clock_steps")
    .select(["from_time", "time"])
    .where("time", ">", Date.now() - SHOW_STEP_MS)
    .orderBy("time", "desc")
    .limit(1)
    .executeTakeFirst();
  show(
    "clock step",
    step &&
      `The clock went back from ${new Date(step.from_time).toISOString()} to ${new Date(step.time).toISOString()}, and Muster now follows it: check that the clock is right.`,
  );
}
