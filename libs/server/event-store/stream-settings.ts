import { jetstreamManager } from "@nats-io/jetstream";
import { EVENT_STREAM } from "../bus/subjects.js";
import type { ServiceContext } from "../runtime/service.js";

const CHECK_MS = 30_000;

/**
 * Applies MUSTER_NATS_REPLICAS and MUSTER_NATS_MAX_BYTES to an existing JetStream stream. One service does this for
 * all, so that the others' NATS users need no permission to change the stream.
 */
export function keepStreamSettings({ bus, settings: { natsReplicas, natsMaxBytes }, every }: ServiceContext): void {
  if (natsReplicas === undefined && natsMaxBytes === undefined) return;
  every(CHECK_MS, "apply MUSTER_NATS_REPLICAS and MUSTER_NATS_MAX_BYTES", async () => {
    if (!bus.connected) return;
    const { streams } = await jetstreamManager(bus.connection, { checkAPI: false });
    const { config } = await streams.info(EVENT_STREAM);
    const [num_replicas, max_bytes] = [natsReplicas ?? config.num_replicas, natsMaxBytes ?? config.max_bytes];
    if (num_replicas !== config.num_replicas || max_bytes !== config.max_bytes)
      await streams.update(EVENT_STREAM, { num_replicas, max_bytes });
  });
}
