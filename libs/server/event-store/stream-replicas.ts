import { jetstreamManager } from "@nats-io/jetstream";
import { EVENT_STREAM } from "../bus/subjects.js";
import type { ServiceContext } from "../runtime/service.js";

const CHECK_MS = 30_000;

/**
 * Applies MUSTER_NATS_REPLICAS to an existing JetStream stream. One service does this for all, so that the
 * others' NATS users need no permission to change the stream.
 */
export function keepStreamReplicas({ bus, settings: { natsReplicas }, every }: ServiceContext): void {
  if (natsReplicas === undefined) return;
  every(CHECK_MS, "apply MUSTER_NATS_REPLICAS", async () => {
    if (!bus.connected) return;
    const { streams } = await jetstreamManager(bus.connection, { checkAPI: false });
    const { config } = await streams.info(EVENT_STREAM);
    if (config.num_replicas !== natsReplicas) await streams.update(EVENT_STREAM, { num_replicas: natsReplicas });
  });
}
