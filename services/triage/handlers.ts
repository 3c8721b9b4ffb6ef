import type { TriageServiceDefinition } from "../../libs/contracts/index.js";
import type { Handlers } from "../../libs/server/bus/call.js";

type AllHandlers = Handlers<typeof TriageServiceDefinition>;

/** One feature's share of the service's methods. */
export type TriageHandlers<Name extends keyof AllHandlers> = Pick<AllHandlers, Name>;
