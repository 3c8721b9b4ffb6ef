import { fromBinary } from "@bufbuild/protobuf";
import { holdsKnownToken, mayHoldKnownToken } from "../../../libs/common/text/secrets.js";
import type { Method } from "../../../libs/contracts/methods.js";
import { changesContent } from "./changes-content.js";

/** Whether a request that has succeeded was a write, and held a token of a known form. */
export function writesToken(method: Method, request: Uint8Array): boolean {
  if (!changesContent(method) || !mayHoldKnownToken(request)) return false;
  return holdsKnownToken(fromBinary(method.descriptor.input, request, { readUnknownFields: false }));
}
