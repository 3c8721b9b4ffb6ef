import { sql } from "kysely";
import type { Pause } from "../../../libs/server/forge-api/rate-limit.js";
import type { TriageDatabase } from "./tables.js";

/** It is stored, so that it holds for reads and writes, on every replica, and through a restart. */
export function forgePause(db: TriageDatabase, forge: string): Pause {
  return {
    async remainingMs() {
      const row = await db.selectFrom("forges").select("paused_until").where("name", "=", forge).executeTakeFirst();
      return (row?.paused_until ?? 0) - Date.now();
    },
    async extendTo(ms) {
      const paused_until = sql<number>`greatest(paused_until, ${Math.ceil(Date.now() + ms)})`;
      await db.updateTable("forges").set({ paused_until }).where("name", "=", forge).execute();
    },
  };
}
