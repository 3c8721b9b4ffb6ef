import type { WebhookServiceDefinition } from "../../../../libs/contracts/internal.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { PendingReads } from "../../store/pending-reads.js";
import type { TriageContext } from "../context.js";

export function webhookHandlers({ store, connections }: TriageContext): Handlers<typeof WebhookServiceDefinition> {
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
      await new PendingReads(store.db, name).add([{ ...thread, lookTwice: true }]);
      return { stored: true };
    },
  };
}

/** Parses JSON, or the URL-encoded form with JSON in it that GitHub sends by default. */
function readPayload(body: Uint8Array): unknown {
  const text = new TextDecoder().decode(body);
  try {
    return JSON.parse(new URLSearchParams(text.startsWith("payload=") ? text : "").get("payload") ?? text);
  } catch (cause) {
    const message = "The delivery is not JSON: set the webhook's content type to application/json.";
    throw new Refusal("invalid_argument", message, {}, { cause });
  }
}
