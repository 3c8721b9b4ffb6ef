import { sql } from "kysely";
import type { InboxItem } from "../../../libs/contracts/index.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { columnList } from "../../../libs/server/sql/row-statements.js";
import { findAudience } from "../audience.js";
import { backOff } from "../back-off.js";
import type { PushRow } from "../store/tables.js";
import { COLUMNS } from "../store/tables.js";
import type { TriageStore } from "../store/triage-view.js";
import { notifiersOf } from "./items.js";
import { PushError, sendPush } from "./push.js";

type DuePush = PushRow & { item: InboxItem };

const BATCH = 20;
/** For this long no other replica takes a push that is being sent. */
const TURN_MS = 30_000;
const LONGEST_PAUSE_MS = 3_600_000;
/** About a day's worth. */
const MAX_TRIES = 36;

/** Sends the pushes that are due, at least once each. */
export async function pushDue(context: ServiceContext, store: TriageStore): Promise<void> {
  const now = Date.now();
  const { rows } = await sql<DuePush>`
    with due as (select key from pushes where due_at <= ${now} order by due_at limit ${BATCH} for update skip locked)
    update pushes set tries = tries + 1, due_at = ${now + TURN_MS} from due where pushes.key = due.key
    returning ${columnList(COLUMNS.pushes.map((column) => `pushes.${column}`))}, (select item from inbox_items where inbox_items.key = item_id)`.execute(
    store.db,
  );
  await Promise.all(rows.map((push) => tryPush(context, store, push)));

  const failing = await store.db
    .selectFrom("pushes")
    .select(["notifier", "problem"])
    .distinct()
    .where("problem", "<>", "")
    .execute();
  for (const name of Object.keys(context.config.notifiers)) {
    const { problem } = failing.find(({ notifier }) => notifier === name) ?? {};
    if (!problem) context.health.resolve(`notifier ${name}`);
    else
      context.health.report(
        `notifier ${name}`,
        `The notifier ${name} cannot push, because ${problem}: Muster keeps trying.`,
      );
  }
}

async function tryPush(context: ServiceContext, store: TriageStore, push: DuePush): Promise<void> {
  const { key, push_id, item_id, notifier, tries, item } = push;
  let outcome: string;
  try {
    outcome = await send(context, push);
  } catch (error) {
    if (!(error instanceof PushError)) throw error;
    if (tries < MAX_TRIES) {
      const retry = { due_at: Date.now() + backOff(tries, LONGEST_PAUSE_MS), problem: error.message };
      return void (await store.db.updateTable("pushes").set(retry).where("key", "=", key).execute());
    }
    context.logger.warn({ err: error, notifier, item_id }, "gave up a push");
    outcome = "failed";
  }
  await store.systemCommand({ id: push.repository_id, full_name: item.repository }, async ({ view, append }) => {
    if (await view.rows.pushes.get(key))
      await append({ $case: "push_ended", value: { push_id, item_id, notifier, outcome } });
  });
}

/** A retry can come hours later, when the account has lost the repository, or the notifier is somebody else's. */
async function send({ bus, config, env }: ServiceContext, { push_id, notifier, item }: DuePush): Promise<string> {
  const target = notifiersOf(item.account, config.notifiers).includes(notifier) && config.notifiers[notifier];
  if (!target || !(await findAudience(bus, item.repository, [item.account])).accounts.has(item.account))
    return "dropped";
  await sendPush(target, env, { id: push_id, item });
  return "delivered";
}
