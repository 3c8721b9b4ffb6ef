import type { GateOutcome, ReviewOutcome } from "../../../libs/checkout/review/outcome.js";
import { criterionText } from "../../../libs/domain/verdicts/criterion-text.js";
import { paragraphs } from "./block.js";
import { findingsText } from "./feedback-prompt.js";

/** Summarises a review in one line, such as `standards: passed (1 minor); security: blocked (1 major)`. */
export function verdictLine({ gates }: ReviewOutcome): string {
  const lines = gates.filter(({ state }) => state !== "skipped").map(gateLine);
  return lines.join("; ") || "No gate had anything to review";
}

function gateLine({ gate, state, major, moderate, minor, unreviewed_fix }: GateOutcome): string {
  const counts = Object.entries({ major, moderate, minor }).flatMap(([grade, count]) =>
    count > 0 ? `${count} ${grade}` : [],
  );
  const facts = [...counts, ...(unreviewed_fix ? ["changed since"] : [])].join(", ");
  return `${gate}: ${state.replace("_", " ")}${facts && ` (${facts})`}`;
}

/** Formats a review's verdict and findings as Markdown for a forge. */
export function verdictMarkdown(outcome: ReviewOutcome): string {
  const findings = findingsText(outcome.gates);
  const criteria = outcome.gates.flatMap(({ gate, acceptance }) =>
    (acceptance?.criteria ?? []).map((answer) => `[${gate}] ${criterionText(answer)}`),
  );
  return paragraphs(
    `**Review:** ${verdictLine(outcome)}`,
    findings && fenced(findings),
    criteria.length > 0 && paragraphs("**Acceptance criteria:**", fenced(criteria.join("\n"))),
  );
}

/** Wraps a text in a code fence, so that a forge neither renders it nor notifies anyone that it mentions. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}
