import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { Verdict } from "../../../libs/contracts/index.js";
import { stateOf, withWaivers } from "./verdict.js";

const MAX_REASON_LENGTH = 2_000;

export function readReason(given: string): string {
  const reason = given.trim();
  if (reason === "" || reason.length > MAX_REASON_LENGTH) {
    throw invalidArgument("reason", `The reason is recorded: give one, in ${MAX_REASON_LENGTH} characters at most.`);
  }
  return reason;
}

/** A finding that is already waived keeps its first waiver. */
export function decideWaiver(
  verdict: Verdict,
  numbers: readonly number[],
  account: string,
  reason: string,
): EventBody[] {
  const { change, gate, digest, attestation } = verdict;
  if (numbers.length === 0) throw invalidArgument("findings", "No finding is named: give the numbers to waive.");
  const unknown = numbers.find((number) => !verdict.findings.some((finding) => finding.number === number));
  if (unknown !== undefined) {
    throw invalidArgument(
      "findings",
      `The verdict has no finding ${unknown}: use the numbers that \`muster review\` shows.`,
    );
  }
  const findings = verdict.findings
    .filter(({ number, waived_by }) => numbers.includes(number) && !waived_by)
    .map(({ number }) => number);
  if (findings.length === 0) return [];
  const state = stateOf(withWaivers(verdict, findings, account, reason));
  return [{ $case: "findings_waived", value: { change, gate, digest, attestation, findings, reason, state } }];
}
