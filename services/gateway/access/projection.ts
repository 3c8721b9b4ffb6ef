import { sql, type UpdateObject } from "kysely";
import type { Event } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { StreamName } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { identityKey, nameKey } from "./names.js";
import type { AccessDatabase, AccessTables, AccountRow } from "./tables.js";

export type AccessStore = EventStore<AccessTables, View>;

/** The stream of account and token events. Each repository has a stream of its own, named by its id. */
export const ACCOUNTS: StreamName = { id: "accounts", full_name: "" };

export const accessViews: Views<AccessTables, View> = {
  open: (trx) => ({
    async apply(event) {
      for (const statement of [statementsFor(trx, event)].flat()) await statement.execute();
    },
  }),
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

type Statement = { execute(): Promise<unknown> };

function statementsFor(db: AccessDatabase, event: Event): Statement | Statement[] {
  const { body, position, time } = event;
  const at = time?.toISOString() ?? "";
  const updateAccount = (name: string, values: Partial<AccountRow>): Statement =>
    db.updateTable("accounts").set(values).where("name", "=", name);
  const updateRepository = (id: string, values: UpdateObject<AccessTables, "repositories">): Statement[] => [
    db.updateTable("repositories").set(values).where("id", "=", id),
    db
      .insertInto("changed_repositories")
      .values({ id, position })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ position })),
  ];
  switch (body?.$case) {
    case "account_created": {
      const { account: name, kind, admin } = body.value;
      const unset = { disabled_at: "", disabled_position: 0, email: "", identity: "" };
      return db.insertInto("accounts").values({ name_key: nameKey(name), name, kind, admin, created_at: at, ...unset });
    }
    case "account_disabled": {
      const { account } = body.value;
      const inUse = db.updateTable("tokens").where("account", "=", account).where("revoked_at", "=", "");
      return [updateAccount(account, { disabled_at: at, disabled_position: position }), inUse.set({ revoked_at: at })];
    }
    case "account_enabled":
      return updateAccount(body.value.account, { disabled_at: "" });
    case "admin_rights_changed":
      return updateAccount(body.value.account, { admin: body.value.admin });
    case "account_email_changed":
      return updateAccount(body.value.account, { email: body.value.email, identity: "" });
    case "identity_linked":
      return updateAccount(body.value.account, { identity: identityKey(body.value) });
    case "token_created": {
      const { token_id: id, account, note, expires_at, repository_ids, role, run_id = "" } = body.value;
      const limits = { expires_at, repository_ids, role, run_id };
      return db.insertInto("tokens").values({ id, position, account, note, created_at: at, revoked_at: "", ...limits });
    }
    case "token_revoked":
      return db.updateTable("tokens").set({ revoked_at: at }).where("id", "=", body.value.token_id);
    case "repository_created": {
      const { repository_id: id, repository: full_name, prefix } = body.value;
      const unset = { former_names: [], former_keys: [], archived: false, deleted: false };
      return db
        .insertInto("repositories")
        .values({ id, name_key: nameKey(full_name), full_name, prefix, public: body.value.public, ...unset });
    }
    case "repository_renamed":
      return updateRepository(body.value.repository_id, {
        full_name: body.value.repository,
        name_key: nameKey(body.value.repository),
        former_names: sql`former_names || full_name`,
        former_keys: sql`former_keys || name_key`,
      });
    case "repository_archived":
    case "repository_unarchived":
      return updateRepository(body.value.repository_id, { archived: body.$case === "repository_archived" });
    case "repository_deleted": {
      const id = body.value.repository_id;
      // An id has no slash, so it is the key of no name.
      const unnamed = { name_key: id, former_keys: [] };
      return [
        ...updateRepository(id, { ...unnamed, deleted: true, public: false }),
        db.deleteFrom("members").where("repository_id", "=", id),
      ];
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
      return [];
  }
}
