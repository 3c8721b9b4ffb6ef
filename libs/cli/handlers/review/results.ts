import { type GateOutcome, locationOf } from "../../../checkout/review/outcome.js";
import type { Finding } from "../../../contracts/index.js";
import { criterionText } from "../../../domain/verdicts/criterion-text.js";
import type { GateState } from "../../../domain/verdicts/gate-state.js";
import type { Lines } from "../../framework/report.js";
import type { Paint, Style } from "../../terminal/style.js";
import { indented } from "../../views/text.js";

export function gateLines(result: GateOutcome, style: Style): Lines {
  const { gate, state, round, reviewer, attestation, findings, reason, notes } = result;
  const paints: Partial<Record<GateState, Paint>> = {
    passed: style.green,
    fixes_required: style.yellow,
    blocked: style.red,
  };
  const facts = [
    result.advisory && "advisory",
    round > 0 && `round ${round}, ${reviewer}, ${attestation}`,
    result.unreviewed_fix && "changed since, and not reviewed again",
    state === "skipped" && !reason && "nothing in scope",
  ].filter(Boolean);
  const heading = `${style.bold(gate)}: ${(paints[state] ?? style.dim)(state.replace("_", " "))}`;
  return [
    facts.length > 0 ? `${heading} ${style.dim(`(${facts.join(", ")})`)}` : heading,
    (result.acceptance?.criteria ?? []).map((answer) => indented(`Criterion ${criterionText(answer)}`, style)),
    findings.map((finding) => indented(findingText(finding), style)),
    // A finding with no location may only make sense together with the reviewer's notes.
    findings.some(({ path }) => !path) && indented(notes, style, "    ").map(style.dim),
    reason !== "" && `  ${reason}`,
  ];
}

function findingText(finding: Finding): string {
  const { number, grade, text, waived_by, waiver_reason } = finding;
  return [`${number}.`, grade, locationOf(finding), text, waived_by && `(waived by ${waived_by}: ${waiver_reason})`]
    .filter(Boolean)
    .join(" ");
}
