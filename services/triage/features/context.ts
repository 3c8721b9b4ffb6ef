import type { TriageServiceDefinition } from "../../../libs/contracts/index.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { ForgeConnection } from "../forge-clients/connection.js";
import type { TriageDatabase } from "../store/tables.js";
import type { TriageStore } from "../store/triage-view.js";

export interface TriageContext extends ServiceContext {
  readonly store: TriageStore;
  /** A second pool, for work that holds a connection while it waits for the store. One shared pool could deadlock. */
  readonly sideDb: TriageDatabase;
  /** The configured forges, by name. */
  readonly connections: ReadonlyMap<string, ForgeConnection>;
}

type AllHandlers = Handlers<typeof TriageServiceDefinition>;

/** The handlers of the methods that one feature implements. */
export type TriageHandlers<Name extends keyof AllHandlers> = Pick<AllHandlers, Name>;
