import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { Role } from "../../../libs/contracts/index.js";
import type { Method } from "../../../libs/contracts/methods.js";

/**
 * Whether an archived repository refuses the method. It still takes the gateway's own writes, which change who can read
 * it, and a reader's, which change only that reader's inbox and subscriptions.
 */
export function changesContent({ servedBy, rule, descriptor }: Method): boolean {
  const isRead = descriptor.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS;
  return !isRead && servedBy !== "gateway" && (rule?.role ?? Role.ROLE_UNSPECIFIED) > Role.ROLE_READ;
}
