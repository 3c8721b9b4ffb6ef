import { setTimeout as delay } from "node:timers/promises";
import { JetStreamApiCodes, JetStreamApiError, type StreamAPI, type StreamInfo } from "@nats-io/jetstream";
import { TimeoutError } from "@nats-io/transport-node";
import { ALL_EVENTS, EVENT_STREAM } from "../bus/subjects.js";

/** JetStream's codes for a name that is in use, and for subjects that are. The loser of a race to create the stream can get either. */
const TAKEN_CODES: readonly number[] = [10058, 10065];

/** The same as the NATS client's request timeout. */
const CREATION_TIMEOUT_MS = 5_000;
const POLL_MS = 10;

/**
 * Creates the JetStream stream if it is missing, and resolves once it can be used.
 *
 * Every replica of every service does this at the same moment, at a first start and after NATS has lost its disk.
 * They share no database that could hold a lock, so each has to cope with another being first.
 */
export async function ensureEventStream(streams: StreamAPI, replicas: number): Promise<StreamInfo> {
  let info = (await find(streams)) ?? (await create(streams, replicas));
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

async function create(streams: StreamAPI, replicas: number): Promise<StreamInfo> {
  try {
    return await streams.add({ name: EVENT_STREAM, subjects: [ALL_EVENTS], num_replicas: replicas });
  } catch (error) {
    const isTaken = error instanceof JetStreamApiError && TAKEN_CODES.includes(error.code);
    // If our stream is still missing, a stream with another name owns the subjects, which the operator must fix.
    const existing = isTaken ? await find(streams) : undefined;
    if (!existing) throw error;
    return existing;
  }
}
