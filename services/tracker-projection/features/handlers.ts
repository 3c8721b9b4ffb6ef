import type { FleetServiceDefinition, TrackerServiceDefinition } from "../../../libs/contracts/index.js";
import type { Handlers } from "../../../libs/server/bus/call.js";

type AllHandlers = Handlers<typeof TrackerServiceDefinition>;

/** The methods of `TrackerService` that one feature answers. */
export type TrackerHandlers<Method extends keyof AllHandlers> = Pick<AllHandlers, Method>;

/** The same for `FleetService`. */
export type FleetHandlers<Method extends keyof Handlers<typeof FleetServiceDefinition>> = Pick<
  Handlers<typeof FleetServiceDefinition>,
  Method
>;
