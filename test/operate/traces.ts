import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { Event } from "../../libs/contracts/index.js";
import { connectionOptions } from "../../libs/server/bus/connection-options.js";
import { EVENT_STREAM } from "../../libs/server/bus/subjects.js";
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
  const connection = await connect(connectionOptions(natsUrl));
  try {
    const { state } = await (await jetstreamManager(connection)).streams.info(EVENT_STREAM);
    const events: Event[] = [];
    for await (const { data, seq, info } of await (await jetstream(connection).consumers.get(EVENT_STREAM)).consume()) {
      events.push(Event.decode(data));
      if (seq >= state.last_seq || info.pending === 0) break;
    }
    return events;
  } finally {
    await connection.close();
  }
}
