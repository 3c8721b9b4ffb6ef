import type { RawBuilder } from "kysely";
import type { Event } from "../../../libs/contracts/index.js";
import type { EventStore } from "../../../libs/server/event-store/event-store.js";
import type { Session } from "../../../libs/server/event-store/session.js";
import type { View, Views } from "../../../libs/server/event-store/views.js";
import { asOneStatement } from "../../../libs/server/sql/row-statements.js";
import { foldEvent } from "./fold-event.js";
import { type TriageTables, VIEW_TABLES } from "./tables.js";
import { TriageState } from "./triage-state.js";

export type TriageStore = EventStore<TriageTables, TriageView>;
export type TriageSession = Session<TriageTables, TriageView>;

class TriageView extends TriageState implements View {
  async apply({ body, type, position, time, actor, repository }: Event): Promise<void> {
    if (!body || !time) throw new Error(`this version cannot read the event ${type} at position ${position}`);
    await foldEvent(this, { body, position, time: time.toISOString(), account: actor?.account ?? "", repository });
  }

  takeWrites(): RawBuilder<unknown>[] {
    return asOneStatement(Object.values(this.rows).flatMap((rows) => rows.takeWrites()));
  }
}

export const triageViews: Views<TriageTables, TriageView> = {
  open: (trx, repositoryId) => new TriageView(trx, repositoryId),
  async clear(trx, repositoryId) {
    for (const table of VIEW_TABLES) await trx.deleteFrom(table).where("repository_id", "=", repositoryId).execute();
  },
};
