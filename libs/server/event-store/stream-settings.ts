import { jetstreamManager } from "@nats-io/jetstream";
import { EVENT_STREAM } from "../bus/subjects.js";
import type { ServiceContext } from "../runtime/service.js";
import { describeTooLarge, isTooLarge } from "./ensure-event-stream.js";

const CHECK_MS = 30_000;
const NO_ROOM = "no room for the event stream";

/**
 * Applies MUSTER_NATS_REPLICAS and MUSTER_NATS_MAX_BYTES to an existing JetStream stream. One service does this for
 * all, so that the others' NATS users need no permission to change the stream.
 */
export function keepStreamSettings({ bus, settings, health, logger, every }: ServiceContext): void {
  const { natsReplicas, natsMaxBytes } = settings;
  if (natsReplicas === undefined && natsMaxBytes === undefined) return;
  every(CHECK_MS, "apply MUSTER_NATS_REPLICAS and MUSTER_NATS_MAX_BYTES", async () => {
    if (!bus.connected) return;
    const { streams } = await jetstreamManager(bus.connection, { checkAPI: false });
    const { config } = await streams.info(EVENT_STREAM);
    const [num_replicas, max_bytes] = [natsReplicas ?? config.num_replicas, natsMaxBytes ?? config.max_bytes];
    try {
      if (num_replicas !== config.num_replicas || max_bytes !== config.max_bytes)
        await streams.update(EVENT_STREAM, { num_replicas, max_bytes });
      health.resolve(NO_ROOM);
    } catch (error) {
      if (!isTooLarge(error)) throw error;
      const problem = describeTooLarge(error);
      if (health.report(NO_ROOM, problem)) logger.warn(problem);
    }
  });
}
