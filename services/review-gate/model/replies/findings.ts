import { type CriterionAnswer, Finding } from "../../../../libs/contracts/index.js";
import { GRADES } from "../../../../libs/domain/verdicts/gate-state.js";
import { readAnswers } from "./criteria.js";
import { splitAtMarker, type Unreadable } from "./last-line.js";
import { readPlace } from "./place.js";

export interface ParsedReview {
  /** The findings have no numbers yet. */
  readonly findings: readonly Finding[];
  readonly notes: string;
  /** Set if the change is reviewed against an issue. */
  readonly answers?: readonly CriterionAnswer[];
}

const UNLISTED = "The reviewer counted this finding and did not list it: see the notes.";

/** Allows the bullets, numbers and emphasis that models add. An unmatched finding would escape the count check. */
const FINDING = /^[\s*_`#[•-]*(?:\d+[.)][\s*_`[]*)?(MAJOR|MODERATE|MINOR)[*_`\]:]*\s[\s:—–-]*(\S.*)$/s;
const NO_FINDING = /^(none|0|n\/a)\W*$/i;

/** Parses a reviewer's reply. `paths` lists the files under review, because a file name can look like prose. */
export function readReview(
  reply: string,
  advisory: boolean,
  paths: readonly string[],
  criteria = 0,
): ParsedReview | Unreadable {
  const split = splitAtMarker(reply);
  if ("problem" in split) return split;
  const counts = readCounts(split.verdict, advisory);
  if (!counts) return { problem: "its last line does not give each count exactly once" };

  const answered = readAnswers(split.lines, criteria, paths);
  if ("problem" in answered) return answered;
  const findings: Finding[] = [];
  const notes: string[] = [];
  for (const line of answered.rest) {
    const [, grade, rest] = FINDING.exec(line.trimEnd()) ?? [];
    if (grade && rest && !NO_FINDING.test(rest))
      findings.push(Finding.fromPartial({ grade, ...readPlace(rest, paths) }));
    else notes.push(line);
  }
  for (const grade of GRADES) {
    const listed = findings.filter((finding) => finding.grade === grade).length;
    const counted = counts.get(grade) ?? 0;
    if (advisory && grade === "MAJOR" && listed + counted > 0)
      return { problem: "it uses a grade that this gate lacks" };
    if (counted < listed) return { problem: `it lists ${listed} ${grade} and counts ${counted}` };
    // A count above the listed findings is trusted. Placeholders give a maintainer something to waive.
    findings.push(...Array.from({ length: counted - listed }, () => Finding.fromPartial({ grade, text: UNLISTED })));
  }
  return { findings, notes: notes.join("\n").trim(), ...(criteria > 0 && { answers: answered.answers }) };
}

function readCounts(verdict: string, advisory: boolean): Map<string, number> | undefined {
  const counts = new Map<string, number>();
  for (const field of verdict.split(/\s+/)) {
    const [, name, count] = /^(major|moderate|minor)=(\d{1,3})$/.exec(field) ?? [];
    if (!name || counts.has(name.toUpperCase())) return undefined;
    counts.set(name.toUpperCase(), Number(count));
  }
  return GRADES.every((grade) => counts.has(grade) || (advisory && grade === "MAJOR")) ? counts : undefined;
}
