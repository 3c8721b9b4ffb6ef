import type { RunFinished } from "../../../../libs/contracts/index.js";
import type { Cause } from "../../../../libs/domain/runs/statistics.js";

/** Stored runs have only their summary to tell the cause by. These are the openings that Muster's worker writes. */
const OPENINGS: readonly [RegExp, Cause][] = [
  [/^The check failed/, "check"],
  [/^The review did not pass/, "review"],
  [/^A merge conflict/, "conflict"],
  [/^(The agent changed nothing|Nothing is left of the change)/, "no_change"],
  [/^(A secret's value|The change edits protected paths)/, "forbidden"],
  [/^The setup failed/, "setup"],
  [/^The \S+ runner failed/, "agent"],
];

/** Returns undefined for a run that did not fail, such as one that asked a question or that a person stopped. */
export function causeOf(
  { outcome, summary, limit }: Pick<RunFinished, "outcome" | "summary" | "limit">,
  lastStep: string,
): Cause | undefined {
  if (limit) return "budget";
  if (outcome === "expired") return "worker";
  if (outcome === "rate_limited") return "provider";
  const [, cause = "other"] = OPENINGS.find(([opening]) => opening.test(summary)) ?? [];
  if (outcome === "failed") return cause === "agent" && lastStep === "review" ? "reviewer" : cause;
  return outcome === "needs_person" && cause === "review" ? cause : undefined;
}
