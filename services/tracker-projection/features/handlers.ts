import type { FleetServiceDefinition, TrackerServiceDefinition } from "../../../libs/contracts/index.js";
import type { Handlers } from "../../../libs/server/bus/call.js";

type AllTrackerHandlers = Handlers<typeof TrackerServiceDefinition>;
type AllFleetHandlers = Handlers<typeof FleetServiceDefinition>;

/** The methods of `TrackerService` or `FleetService` that one feature implements. */
export type TrackerHandlers<Method extends keyof AllTrackerHandlers> = Pick<AllTrackerHandlers, Method>;
export type FleetHandlers<Method extends keyof AllFleetHandlers> = Pick<AllFleetHandlers, Method>;
