import type { Event } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { nameKey } from "./names.js";
import type { AccessDatabase, AccessTables } from "./tables.js";

export type AccessStore = EventStore<AccessTables, View>;

/** The stream of account and token events. Each repository has a stream of its own, named by its id. */
export const ACCOUNTS: StreamName = { id: "accounts", full_name: "" };

export const accessViews: Views<AccessTables, View> = {
  open: (trx) => ({ apply: async (event) => void (await statementFor(trx, event)?.execute()) }),
  clear: async (trx, streamId) => {
    if (streamId === ACCOUNTS.id) {
      await trx.deleteFrom("tokens").execute();
      await trx.deleteFrom("accounts").execute();
    } else {
      await trx.deleteFrom("members").where("repository_id", "=", streamId).execute();
      await trx.deleteFrom("repositories").where("id", "=", streamId).execute();
    }
  },
};

function statementFor(db: AccessDatabase, event: Event): { execute(): Promise<unknown> } | undefined {
  const { body, position, time } = event;
  const at = time?.toISOString() ?? "";
  switch (body?.$case) {
    case "account_created": {
      const { account: name, kind, admin } = body.value;
      return db.insertInto("accounts").values({ name_key: nameKey(name), name, kind, admin, created_at: at });
    }
    case "token_created": {
      const { token_id: id, account, note, expires_at, repository_ids, role, run_id = "" } = body.value;
      const limits = { expires_at, repository_ids, role, run_id };
      return db.insertInto("tokens").values({ id, position, account, note, created_at: at, revoked_at: "", ...limits });
    }
    case "token_revoked":
      return db.updateTable("tokens").set({ revoked_at: at }).where("id", "=", body.value.token_id);
    case "repository_created": {
      const { repository_id: id, repository: full_name, prefix } = body.value;
      return db
        .insertInto("repositories")
        .values({ id, name_key: nameKey(full_name), full_name, prefix, public: body.value.public });
    }
    case "repository_visibility_changed":
      return db
        .updateTable("repositories")
        .set({ public: body.value.public })
        .where("id", "=", body.value.repository_id);
    case "role_granted": {
      const { repository_id, account, role } = body.value;
      return db
        .insertInto("members")
        .values({ repository_id, name_key: nameKey(account), account, role })
        .onConflict((conflict) => conflict.columns(["repository_id", "name_key"]).doUpdateSet({ role }));
    }
    case "role_revoked":
      return db
        .deleteFrom("members")
        .where("repository_id", "=", body.value.repository_id)
        .where("name_key", "=", nameKey(body.value.account));
    default:
      return undefined;
  }
}
