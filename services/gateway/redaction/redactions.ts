import type { Kysely } from "kysely";
import { RedactionServiceDefinition } from "../../../libs/contracts/internal.js";
import { Redactor } from "../../../libs/domain/redaction/redactor.js";
import { systemContext } from "../../../libs/server/bus/call.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { ifLockIsFree } from "../../../libs/server/sql/advisory-lock.js";
import { json } from "../../../libs/server/sql/stored-text.js";
import type { AccessStore } from "../access/projection.js";
import { eraseMessages } from "./published-messages.js";
import type { PendingRedaction, RedactionTables } from "./tables.js";

const POLL_MS = 5_000;
/** Only an agent that keeps writing the text uses these up. Its later writes are for another redaction. */
const MAX_PASSES = 5;

/** Carries redactions out. One is stored before its first step, and any replica repeats all steps until it has finished. */
export class Redactions {
  readonly #db: Kysely<RedactionTables>;

  constructor(
    private readonly context: ServiceContext,
    private readonly store: AccessStore,
  ) {
    this.#db = store.db as unknown as Kysely<RedactionTables>;
  }

  start(): void {
    this.context.every(POLL_MS, "finish redactions", async () => {
      const failures: unknown[] = [];
      for (const { id } of await this.#db.selectFrom("pending_redactions").select("id").execute())
        await this.tryToFinish(id).catch((error: unknown) => failures.push(error));
      if (failures.length > 0) throw failures[0];
    });
  }

  async add(redaction: PendingRedaction): Promise<void> {
    const row = { id: redaction.redaction_id, redaction: json(redaction) };
    await this.#db.insertInto("pending_redactions").values(row).execute();
  }

  /** Returns false if the redaction has to wait. One runs at a time, because each keeps connections for long. */
  async tryToFinish(id: string): Promise<boolean> {
    const pending = this.#db.selectFrom("pending_redactions").select("redaction").where("id", "=", id);
    const done = await ifLockIsFree(this.#db, "gateway:redactions", async () => {
      const row = await pending.executeTakeFirst();
      if (row) await this.#run(row.redaction);
    });
    return done !== undefined || !(await pending.executeTakeFirst());
  }

  async #run(redaction: PendingRedaction): Promise<void> {
    const { repository_id, repository, redaction_id, text, actor, places } = redaction;
    await this.#redactStores(redaction);
    await eraseMessages(this.context, repository_id, new Redactor(text, redaction_id));
    await this.store.systemCommand(
      { id: repository_id, full_name: repository },
      async ({ trx, append }) => {
        const pending = trx.withTables<Pick<RedactionTables, "pending_redactions">>().deleteFrom("pending_redactions");
        if (await pending.where("id", "=", redaction_id).returning("id").executeTakeFirst())
          await append({ $case: "text_redacted", value: { redaction_id, places } });
      },
      { actor },
    );
  }

  /** A service may copy the text from another's events at any moment, so passes go on until one finds nothing. */
  async #redactStores({ repository_id, redaction_id, text, services, places }: PendingRedaction): Promise<void> {
    const target = { repository_id, redaction_id, text };
    const options = { context: systemContext(), signal: this.context.closing };
    const clients = services.map((name) => this.context.bus.client(name, RedactionServiceDefinition));
    for (let pass = 1; pass <= MAX_PASSES; pass++) {
      // An attempt that was cut off may have rewritten the events, and not yet what follows them.
      let changed = pass === 1 && places.length > 0;
      for (const client of clients) changed = (await client.redactLog({ target }, options)).changed || changed;
      if (changed) for (const client of clients) await client.rebuildFollowers({ repository_id }, options);
      for (const client of clients) changed = (await client.redactTables({ target }, options)).changed || changed;
      if (!changed) return;
    }
  }
}
