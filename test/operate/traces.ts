import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { Event } from "../../libs/contracts/index.js";
import { Bus } from "../../libs/server/bus/bus.js";
import { EVENT_STREAM } from "../../libs/server/bus/subjects.js";
import { createLogger } from "../../libs/server/runtime/logger.js";
import { query } from "../support/query.js";

/** The tables of a database that hold a text, in any letter case. It shares no code with the redaction's own search. */
export async function tablesWith(databaseUrl: string, text: string): Promise<string[]> {
  const tables = await query(
    databaseUrl,
    `select format('%I.%I', table_schema, table_name) as name,
       string_agg(format(case when data_type = 'bytea' then 'encode(%I, ''escape'')' else '%I::text' end, column_name), ', ') as columns
     from information_schema.columns where table_schema not in ('pg_catalog', 'information_schema') group by 1`,
  );
  const searches = tables.map(
    ({ name, columns }) =>
      `select '${name}' as name from ${name} where strpos(lower(concat(${columns})), lower($1)) > 0`,
  );
  return (await query(databaseUrl, searches.join(" union "), [text])).map(({ name }) => name).sort();
}

/** Every event that a new subscriber gets from JetStream. */
export async function publishedEvents(natsUrl: string): Promise<Event[]> {
  const bus = await Bus.connect("gateway", natsUrl, createLogger("silent"));
  try {
    const { state } = await (await jetstreamManager(bus.connection)).streams.info(EVENT_STREAM);
    const events: Event[] = [];
    for await (const { data, seq, info } of await (
      await jetstream(bus.connection).consumers.get(EVENT_STREAM)
    ).consume()) {
      events.push(Event.decode(data));
      if (seq >= state.last_seq || info.pending === 0) break;
    }
    return events;
  } finally {
    await bus.close();
  }
}
