import { setTimeout as delay } from "node:timers/promises";
import { JetStreamApiCodes, JetStreamApiError, type StreamAPI, type StreamInfo } from "@nats-io/jetstream";
import { TimeoutError } from "@nats-io/transport-node";
import { ALL_EVENTS, EVENT_STREAM } from "../bus/subjects.js";
import { MIN_NATS_MAX_BYTES, type Settings } from "../runtime/settings.js";

/** JetStream's codes for a name that is in use, and for subjects that are. The loser of a race to create the stream can get either. */
const TAKEN_CODES: readonly number[] = [10058, 10065];

/** JetStream's codes for a `max_bytes` that is more than a server or an account has left, or allows a stream. */
const TOO_LARGE_CODES: readonly number[] = [10023, 10047, 10122];
const DEFAULT_MAX_BYTES = 1024 ** 3;

export type StreamSettings = Partial<Pick<Settings, "natsReplicas" | "natsMaxBytes">>;

/** The same as the NATS client's request timeout. */
const CREATION_TIMEOUT_MS = 5_000;
const POLL_MS = 10;

export function isTooLarge(error: unknown): error is JetStreamApiError {
  return error instanceof JetStreamApiError && TOO_LARGE_CODES.includes(error.code);
}

export function describeTooLarge({ message }: JetStreamApiError): string {
  return `JetStream has no room for the event stream (${message}): lower MUSTER_NATS_MAX_BYTES, or give the NATS server or account more storage.`;
}

/**
 * Creates the JetStream stream if it is missing, and resolves once it can be used.
 *
 * Every replica of every service does this at the same moment, at a first start and after NATS has lost its disk.
 * They share no database that could hold a lock, so each has to cope with another being first.
 */
export async function ensureEventStream(streams: StreamAPI, settings: StreamSettings): Promise<StreamInfo> {
  let info = (await find(streams)) ?? (await create(streams, settings));
  const deadline = Date.now() + CREATION_TIMEOUT_MS;
  while (isBeingCreated(info)) {
    if (Date.now() > deadline) throw new TimeoutError();
    await delay(POLL_MS);
    info = await streams.info(EVENT_STREAM);
  }
  return info;
}

/**
 * nats-server 2.9.10 shows a stream before it has a store, with the year 1 as its time of creation.
 * A request for its subjects or for a message crashes the server then.
 */
function isBeingCreated({ created }: StreamInfo): boolean {
  return Date.parse(created) < 0;
}

async function find(streams: StreamAPI): Promise<StreamInfo | undefined> {
  try {
    return await streams.info(EVENT_STREAM);
  } catch (error) {
    if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound) return undefined;
    throw error;
  }
}

async function create(streams: StreamAPI, settings: StreamSettings): Promise<StreamInfo> {
  try {
    return await add(streams, settings);
  } catch (error) {
    // The winner's stream may also have reserved the storage that this request asked for.
    const isTaken = error instanceof JetStreamApiError && [...TAKEN_CODES, ...TOO_LARGE_CODES].includes(error.code);
    // If our stream is still missing, a stream with another name owns the subjects, which the operator must fix.
    const existing = isTaken ? await find(streams) : undefined;
    if (!existing) throw error;
    return existing;
  }
}

/** JetStream reserves `max_bytes` at once. On a smaller disk or account, the default limit is halved until it fits. */
async function add(streams: StreamAPI, { natsReplicas = 1, natsMaxBytes }: StreamSettings): Promise<StreamInfo> {
  for (let max_bytes = natsMaxBytes ?? DEFAULT_MAX_BYTES; ; max_bytes /= 2) {
    try {
      return await streams.add({ name: EVENT_STREAM, subjects: [ALL_EVENTS], num_replicas: natsReplicas, max_bytes });
    } catch (error) {
      if (!isTooLarge(error) || natsMaxBytes !== undefined || max_bytes / 2 < MIN_NATS_MAX_BYTES) throw error;
    }
  }
}
