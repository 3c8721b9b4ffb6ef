import { sql } from "kysely";
import type { RedactionRules } from "../../../libs/server/event-store/redaction-handlers.js";
import { keyRange } from "../model/rows/keys.js";
import type { TrackerTables } from "./tables.js";

export const trackerRedaction: RedactionRules<TrackerTables> = {
  ownRows: (id) => ({
    import_parts: sql`starts_with(import_key, ${id})`,
    import_records: sql`starts_with(key, ${id})`,
  }),

  async copyingStreams(db, id) {
    const { after, before } = keyRange(id);
    const mirrors = db.selectFrom("issues").where("far_key", ">", after).where("far_key", "<", before);
    return (await mirrors.select("repository_id").distinct().execute()).map(({ repository_id }) => repository_id);
  },
};
