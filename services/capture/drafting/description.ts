import type { Remark } from "../../../libs/contracts/internal.js";
import { NOT_RECORDED } from "../../../libs/domain/issues/not-recorded.js";
import type { Statement } from "./statement.js";

const OUTCOME = "Outcome";
const CURRENT_BEHAVIOR = "Current behavior";
const ACCEPTANCE_CRITERIA = "Acceptance criteria";
const HEADINGS = [OUTCOME, CURRENT_BEHAVIOR, ACCEPTANCE_CRITERIA];

const SECTION_HEADING = new RegExp(`^( {0,3})(#{1,6}[ \\t]+(?:${HEADINGS.join("|")})[ \\t#:]*)$`, "gim");

/** Splits a statement into parts, each with its heading and with the exact text that the description will have. */
export function remarksOf({ problem, currentBehavior, criteria }: Statement): Remark[] {
  return [
    { heading: OUTCOME, text: tidy(problem), checkbox: false },
    { heading: CURRENT_BEHAVIOR, text: tidy(currentBehavior), checkbox: false },
    ...criteria.map((text) => ({ heading: ACCEPTANCE_CRITERIA, text, checkbox: true })),
  ].filter(({ text }) => text !== "");
}

/** Returns a new issue's description, which always has all three sections. */
export function descriptionOf(remarks: readonly Remark[]): string {
  return HEADINGS.map((heading) => {
    const lines = remarks
      .filter((remark) => remark.heading === heading)
      .map(({ text, checkbox }) => (checkbox ? `- [ ] ${text}` : text));
    return `## ${heading}\n\n${lines.join("\n") || NOT_RECORDED}`;
  }).join("\n\n");
}

/** Removes the headings and placeholders that every captured issue has. */
export function withoutBoilerplate(description: string): string {
  return description.replace(SECTION_HEADING, "").replaceAll(NOT_RECORDED, "");
}

/** Normalizes white space, and escapes any line that looks like a section heading, so each section appears once. */
function tidy(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(SECTION_HEADING, "$1\\$2");
}
