import type { Logger } from "pino";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { ForgeError, type ForgeErrorKind } from "../../../libs/server/forge-api/forge-error.js";
import { SourceError } from "./backend.js";

interface Failure {
  /** A clause that is safe to show to anyone who can read the repository. */
  readonly problem: string;
  /** How long the source's rate limit forbids any call. */
  readonly pauseMs: number;
}

const ADVICE: Readonly<Partial<Record<ForgeErrorKind, string>>> = {
  bad_token: ": give the server a token that is valid",
  forbidden: ": give the token permission to do that",
  missing: ": check the source's settings, and that its token has access",
  moved: ": if the repository has a new name, put that in the source's settings",
  rate_limited: ": Muster waits until the rate limit allows more",
};

/** Describes an error for users. An unexpected error may contain a secret, so it is only logged. */
export function failureOf(error: unknown, logger: Logger, source: string): Failure {
  if (error instanceof ForgeError)
    return { problem: error.message + (ADVICE[error.kind] ?? ""), pauseMs: error.retryAfterMs };
  if (error instanceof SourceError || error instanceof Refusal)
    return { problem: error.message.replace(/\.$/, ""), pauseMs: 0 };
  logger.error({ err: error, source }, "a source failed");
  return { problem: "Muster failed: the server's log has the cause", pauseMs: 0 };
}
