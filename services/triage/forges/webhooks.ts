import type { WebhookServiceDefinition } from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import type { TriageDatabase } from "../store/tables.js";
import type { ForgeConnection } from "./connection.js";
import { PendingReads } from "./pending-reads.js";

export function webhookHandlers(
  db: TriageDatabase,
  connections: ReadonlyMap<string, ForgeConnection>,
): Handlers<typeof WebhookServiceDefinition> {
  return {
    async deliverWebhook(delivery) {
      const connection = connections.get(delivery.forge);
      if (!connection?.webhookSecret) {
        const message = "No forge of this name takes webhooks: check its name and its webhook_secret_env.";
        throw new Refusal("not_found", message);
      }
      const { name, forge, config, webhookSecret } = connection;
      if (!forge.isAuthentic(delivery, webhookSecret)) {
        const message = "The delivery's signature is missing or wrong: give the forge the same secret as Muster.";
        throw new Refusal("unauthenticated", message);
      }
      const thread = forge.threadOfWebhook(readPayload(delivery.body));
      if (!thread || !config.repositories.has(thread.repository)) return { stored: false };
      await new PendingReads(db, name).add([{ ...thread, lookTwice: true }]);
      return { stored: true };
    },
  };
}

/** JSON, or the form with JSON in it that GitHub sends unless it is told otherwise. */
function readPayload(body: Uint8Array): unknown {
  const text = new TextDecoder().decode(body);
  try {
    return JSON.parse(new URLSearchParams(text.startsWith("payload=") ? text : "").get("payload") ?? text);
  } catch (cause) {
    throw new Refusal(
      "invalid_argument",
      "The delivery is not JSON: set the webhook's content type to it.",
      {},
      { cause },
    );
  }
}
