import type { FleetServiceDefinition, RunsServiceDefinition } from "../../../libs/contracts/index.js";
import type { BusClient } from "../../../libs/server/bus/bus.js";
import type { Handlers } from "../../../libs/server/bus/call.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import type { RunsDatabase } from "../store/tables.js";

export const TRACKER = "tracker-projection";

export interface RunsContext extends Pick<ServiceContext, "bus" | "closing"> {
  readonly db: RunsDatabase;
  /** The tracker knows which runs exist, and whether they have ended. It is only read. */
  readonly fleet: Pick<BusClient<typeof FleetServiceDefinition>, "getRun" | "listRuns">;
}

type AllHandlers = Handlers<typeof RunsServiceDefinition>;

export type RunsHandlers<Name extends keyof AllHandlers> = Pick<AllHandlers, Name>;
