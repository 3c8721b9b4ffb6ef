import { type Reason, Refusal } from "../../contracts/refusal.js";

/** The command line itself is wrong. The exit code is 2. */
export class UsageError extends Refusal {
  constructor(message: string, reason: Reason = "invalid_argument") {
    super(reason, message);
  }
}
