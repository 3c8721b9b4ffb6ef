import { sql } from "kysely";
import { Event } from "../../contracts/index.js";
import { LogServiceDefinition, RedactionServiceDefinition } from "../../contracts/internal.js";
import { Refusal } from "../../contracts/refusal.js";
import type { Call, Handlers } from "../bus/call.js";
import type { ServiceContext } from "../runtime/service.js";
import { openDatabase } from "../sql/database.js";
import { type Migrations, migrate, storeScripts } from "../sql/migrate.js";
import { visibleTo } from "../sql/scope.js";
import { counter, gauge } from "../telemetry/metrics.js";
import { checkClock } from "./check-clock.js";
import { DiskProblem } from "./disk-problem.js";
import { describeTooLarge, isTooLarge } from "./ensure-event-stream.js";
import { EventStore } from "./event-store.js";
import { logMigrations, schemaOf } from "./log-tables.js";
import { isElecting, PublishedEvents } from "./published-events.js";
import { EVENTS_PER_PAGE, readEnvelopes, readHead, readTotal } from "./read-log.js";
import { type RedactionRules, redactionHandlers } from "./redaction-handlers.js";
import { Relay } from "./relay.js";
import { pruneStalls } from "./stalls.js";
import { updateStream } from "./update-stream.js";
import type { View, Views } from "./views.js";

export interface StoreDefinition<Tables, StreamView extends View> {
  readonly migrations: Migrations;
  readonly views: Views<Tables, StreamView>;
  /** Removes the parts of an event that this caller may not see, even though they may see its stream. */
  redact?(event: Event, call: Call): Event;
  /** Rebuilds the tables that the service derives from other services' events: for one stream if it is given. */
  rebuildFollowers?(streamId?: string): Promise<void>;
  readonly redaction?: RedactionRules<Tables>;
}

const RELAY_POLL_MS = 1_000;
const PRUNE_MS = 60_000;
const CLOCK_CHECK_MS = 10_000;

const outboxLag = gauge("muster_outbox_lag_events", "Stored events that are not yet on JetStream.", ["service"]);
const appended = counter("muster_events_total", "Events that this process has stored.", ["service", "type"]);

/** Opens and migrates a service's store, publishes its events to NATS, and serves its log to other services. */
export async function openEventStore<Tables, StreamView extends View>(
  context: ServiceContext,
  definition: StoreDefinition<Tables, StreamView>,
): Promise<EventStore<Tables, StreamView>> {
  const { name, bus, logger } = context;
  const schema = schemaOf(name);
  const disk = new DiskProblem(context.health);
  const db = openDatabase<Tables>({ url: context.databaseUrl, schema, logger, onDiskFull: () => disk.onDiskFull() });
  context.onStop(() => db.destroy());
  await sql`select 1`.execute(db).catch((error: Error) => {
    const { message } = error.cause instanceof Error ? error.cause : error;
    const advice = `PostgreSQL cannot be reached (${message}): check that it runs, and MUSTER_DATABASE_URL.`;
    throw new Refusal("unavailable", advice, {}, { cause: error });
  });
  await migrate(db, { schema, ledger: "log_migrations", migrations: logMigrations });
  await migrate(db, { schema, ledger: "service_migrations", migrations: definition.migrations });
  await storeScripts(db, { log_migrations: logMigrations, service_migrations: definition.migrations });
  context.health.require("PostgreSQL", () => sql`select 1`.execute(db).then(() => true));

  const store = new EventStore(name, db, definition.views);
  const jetStream = new PublishedEvents(bus, context.settings);
  // A subscriber that connects as soon as the service is up must find the stream.
  await jetStream.count().catch((cause: Error) => {
    // Writes need no JetStream, and the relay catches up once it is back.
    if (isElecting(cause))
      return logger.warn({ err: cause }, "JetStream does not respond yet, so events will be published later");
    const advice = isTooLarge(cause)
      ? describeTooLarge(cause)
      : `JetStream cannot be used (${cause.message}): start nats-server with it switched on, and check MUSTER_NATS_REPLICAS and MUSTER_NATS_MAX_BYTES.`;
    throw new Refusal("unavailable", advice, {}, { cause });
  });
  const relay = new Relay(store.log, jetStream);
  const relayAll = async (): Promise<void> => (bus.connected ? relay.runOnce() : undefined);
  store.onCommit((commit) => relay.committed(commit));
  store.onCommit(() => disk.onCommit());
  bus.onReconnect(() => relay.invalidate());
  context.every(RELAY_POLL_MS, "publish events", relayAll);
  context.onStop(relayAll);
  context.onStop(outboxLag.watch({ service: name }, () => relay.lag));
  store.onCommit(({ events }) => {
    for (const { event } of events) appended.add({ service: name, type: event.type });
  });

  context.every(CLOCK_CHECK_MS, "check the clock", () => checkClock(context, store));
  context.every(PRUNE_MS, "prune old responses", () => store.pruneResponses(Date.now()));
  context.every(PRUNE_MS, "prune old stalls", () => pruneStalls(db));
  bus.serve(LogServiceDefinition, logHandlers(context, store, relay, definition));
  const { redaction: rules = {}, rebuildFollowers } = definition;
  bus.serve(RedactionServiceDefinition, redactionHandlers(store, { rules, rebuildFollowers, publish: relayAll }));
  return store;
}

function logHandlers<Tables, StreamView extends View>(
  context: ServiceContext,
  store: EventStore<Tables, StreamView>,
  relay: Relay,
  { redact, rebuildFollowers }: StoreDefinition<Tables, StreamView>,
): Handlers<typeof LogServiceDefinition> {
  return {
    listStreams: async ({ known_total }, call) => {
      const { epoch } = await store.log.selectFrom("store").select("epoch").executeTakeFirstOrThrow();
      const isVisible = visibleTo(call, "id");
      if (known_total !== undefined && known_total === (await readTotal(store.log, isVisible)))
        return { epoch, streams: [], unchanged: true };
      const query = store.log.selectFrom("streams").select(["id", "head as position"]).where(isVisible);
      return { epoch, streams: await query.orderBy("id").execute(), unchanged: false };
    },
    readEvents: async ({ stream_id, after, limit, accepts_envelopes }, call) => {
      if (!call.canSee(stream_id)) return { events: [], envelopes: [], head: 0 };
      const envelopes = await readEnvelopes(store.log, stream_id, after, Math.min(limit, EVENTS_PER_PAGE));
      const head = await readHead(store.log, stream_id);
      const { visible } = call.context;
      if (accepts_envelopes && visible?.all && visible.deleted_ids.length === 0) return { events: [], envelopes, head };
      const events = envelopes.map((envelope) => Event.decode(envelope));
      return { events: events.map((event) => redact?.(event, call) ?? event), envelopes: [], head };
    },
    checkHealth: async () => ({ ...(await context.health.check()), outbox_lag: relay.lag }),
    updateStream: (request) => updateStream(store, request).then(() => ({})),
    rebuildViews: async () => {
      const rebuilt = await store.rebuild();
      await rebuildFollowers?.();
      return rebuilt;
    },
  };
}
