import { sql } from "kysely";
import { exponentialBackoff } from "../../../../libs/common/retry.js";
import type { InboxItem } from "../../../../libs/contracts/index.js";
import type { PushOutcome } from "../../../../libs/domain/triage/states.js";
import { lookUpRepository } from "../../../../libs/server/event-store/look-up-repository.js";
import { notifiersOf } from "../../model/decide-inbox.js";
import type { PushRow } from "../../store/tables.js";
import type { TriageContext } from "../context.js";
import { PushError, sendPush } from "./push.js";

type DuePush = Omit<PushRow, "due_at" | "problem"> & { item: InboxItem };

const BATCH_SIZE = 20;
/** A push that is being sent is postponed this long, so that no other replica picks it up. */
const SEND_TIMEOUT_MS = 30_000;
const backoff = exponentialBackoff(1000, 3_600_000);
/** With the backoff, these attempts last about a day. */
const MAX_TRIES = 36;

/** Sends the pushes that are due, at least once each. */
export async function pushDue(context: TriageContext): Promise<void> {
  const [{ store, health }, now] = [context, Date.now()];
  const { rows } = await sql<DuePush>`
    with due as (select key from pushes where due_at <= ${now} order by due_at limit ${BATCH_SIZE} for update skip locked)
    update pushes set tries = tries + 1, due_at = ${now + SEND_TIMEOUT_MS} from due where pushes.key = due.key
    returning pushes.key, repository_id, push_id, item_id, notifier, tries,
      (select item from inbox_items where inbox_items.key = item_id)`.execute(store.db);
  await Promise.all(rows.map((push) => tryPush(context, push)));

  const problems = store.db.selectFrom("pushes").select(["notifier", "problem"]).distinct();
  const failing = await problems.where("problem", "<>", "").execute();
  for (const name of Object.keys(context.config.notifiers)) {
    const { problem } = failing.find(({ notifier }) => notifier === name) ?? {};
    if (!problem) health.resolve(`notifier ${name}`);
    else
      health.report(`notifier ${name}`, `The notifier ${name} cannot push, because ${problem}: Muster keeps trying.`);
  }
}

async function tryPush(context: TriageContext, push: DuePush): Promise<void> {
  const { store, logger } = context;
  const { key, push_id, item_id, notifier, tries, item } = push;
  let outcome: PushOutcome;
  try {
    outcome = await send(context, push);
  } catch (error) {
    if (!(error instanceof PushError)) throw error;
    if (tries < MAX_TRIES) {
      const retry = { due_at: Date.now() + backoff({ retries: tries - 1 }), problem: error.message };
      return void (await store.db.updateTable("pushes").set(retry).where("key", "=", key).execute());
    }
    logger.warn({ err: error, notifier, item_id }, "a push failed for the last time");
    outcome = "failed";
  }
  await store.systemCommand({ id: push.repository_id, full_name: item.repository }, async ({ view, append }) => {
    if (await view.rows.pushes.get(key))
      await append({ $case: "push_ended", value: { push_id, item_id, notifier, outcome } });
  });
}

/** Access is checked at every attempt. Hours later, the account may have lost the repository or the notifier. */
async function send(
  { bus, config, env }: TriageContext,
  { push_id, notifier, repository_id, item }: DuePush,
): Promise<PushOutcome> {
  const { account, repository, state } = item;
  if (state === "resolved") return "dropped";
  const target = notifiersOf(account, config.notifiers).includes(notifier) && config.notifiers[notifier];
  if (
    !target ||
    !(await lookUpRepository(bus, { repository_id, repository, accounts: [account] })).readers.has(account)
  )
    return "dropped";
  await sendPush(target, env, push_id, item);
  return "delivered";
}
