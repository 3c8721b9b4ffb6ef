import { sql } from "kysely";
import type { WebhookServiceDefinition } from "../../../../libs/contracts/internal.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Handlers } from "../../../../libs/server/bus/call.js";
import { json } from "../../../../libs/server/sql/stored-text.js";
import type { CommitRef } from "../../forge-clients/forge.js";
import type { ThreadRef } from "../../model/forge/thread.js";
import { PendingReads } from "../../store/pending-reads.js";
import { IS_FOLLOWED, type TriageDatabase } from "../../store/tables.js";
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
      const payload = readPayload(delivery.body);
      const named = forge.threadOfWebhook(payload);
      const found = named ? [named] : await ownPullsAt(store.db, name, forge.failureOfWebhook(payload));
      const threads = found.filter(({ repository }) => config.repositories.has(repository));
      await new PendingReads(store.db, name).add(threads.map((thread) => ({ ...thread, lookTwice: true })));
      return { stored: threads.length > 0 };
    },
  };
}

/** Finds Muster's open pull requests by their head. One that is not found yet is read when its status has been set. */
async function ownPullsAt(db: TriageDatabase, forge: string, failure: CommitRef | undefined): Promise<ThreadRef[]> {
  if (!failure) return [];
  const wanted = { own: true, repository: failure.repository, reviewed_commit: failure.commit };
  const rows = await db
    .selectFrom("threads")
    .select("thread")
    .where(sql`thread->>'forge'`, "=", forge)
    .where(IS_FOLLOWED)
    .where(sql<boolean>`thread @> ${json(wanted)}`)
    .execute();
  return rows.map(({ thread: { repository, number } }) => ({ repository, number, isPr: true }));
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
