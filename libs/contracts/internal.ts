/** The messages between services, generated from `proto/muster/internal/v1`. Clients never see them. */

export * from "./generated/muster/internal/v1/access_change_service.js";
export * from "./generated/muster/internal/v1/audience_service.js";
export * from "./generated/muster/internal/v1/call.js";
// The released proto calls this enum `Lane`, which everywhere else means a column of the board.
export { Lane as CallClass } from "./generated/muster/internal/v1/call.js";
export * from "./generated/muster/internal/v1/dispatch_service.js";
export * from "./generated/muster/internal/v1/intake_service.js";
export * from "./generated/muster/internal/v1/landing_service.js";
export * from "./generated/muster/internal/v1/log_service.js";
export * from "./generated/muster/internal/v1/redaction_service.js";
export * from "./generated/muster/internal/v1/sourced_issue_service.js";
export * from "./generated/muster/internal/v1/webhook_service.js";
