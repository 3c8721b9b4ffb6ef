import { CriterionAnswer, Finding } from "../../../../libs/contracts/index.js";
import type { Answer } from "../../../../libs/domain/verdicts/criterion-text.js";
import type { Unreadable } from "./last-line.js";
import { readPlace } from "./place.js";

/** Allows the bullets and emphasis that models add. */
const CRITERION =
  /^[\s*_`#•-]*CRITERION[\s#]*(\d+)[\s*_`:.)—–-]+(MET|NOT[ _]MET|NOT[ _]SHOWN)(?![a-z\d])[\s*_`:.—–-]*(.*)$/is;

/** When the parts of a split diff get different answers, the earliest in this list counts. */
const PRECEDENCE: readonly Answer[] = ["not_met", "met", "not_shown"];

/** Reads the answers to `count` criteria from a reply's lines, and returns them with the other lines. */
export function readAnswers(
  lines: readonly string[],
  count: number,
  paths: readonly string[],
): { answers: CriterionAnswer[]; rest: string[] } | Unreadable {
  const answers: CriterionAnswer[] = [];
  const rest: string[] = [];
  for (const text of lines) {
    const [, number, word = "", details = ""] = (count > 0 && CRITERION.exec(text.trimEnd())) || [];
    if (!number) {
      rest.push(text);
      continue;
    }
    const { text: evidence, ...place } = readPlace(details, paths);
    const answer = word.toLowerCase().replace(" ", "_");
    if (answer === "met" && !place.path)
      return { problem: `it gives no place for criterion ${number}, which it calls met` };
    if (Number(number) < 1 || Number(number) > count) return { problem: `the issue has no criterion ${number}` };
    answers.push(CriterionAnswer.fromPartial({ number: Number(number), answer, ...place, evidence }));
  }
  for (let number = 1; number <= count; number++) {
    const given = answers.filter((answer) => answer.number === number).length;
    if (given !== 1) return { problem: `it has ${given} CRITERION lines for criterion ${number}` };
  }
  return { answers, rest };
}

/** Fills in each criterion with its answer from the replies to all parts of the diff. */
export function joinAnswers(
  criteria: readonly CriterionAnswer[],
  answers: readonly CriterionAnswer[],
): CriterionAnswer[] {
  const ranked = PRECEDENCE.flatMap((word) => answers.filter(({ answer }) => answer === word));
  return criteria.map(({ number, criterion, gate }) =>
    CriterionAnswer.fromPartial({ ...ranked.find((answer) => answer.number === number), number, criterion, gate }),
  );
}

/** Returns a finding for each criterion that is not met, whatever the reviewer has counted. */
export function unmetFindings(
  criteria: readonly CriterionAnswer[],
  advisory: boolean,
  waived: readonly Finding[],
): Finding[] {
  return criteria
    .filter(({ answer }) => answer === "not_met")
    .map(({ number, criterion, path, line, evidence }) =>
      Finding.fromPartial({
        ...waived.find((finding) => finding.criterion === number),
        grade: advisory ? "MODERATE" : "MAJOR",
        path,
        line,
        text: `Criterion ${number} of the issue is not met: ${JSON.stringify(criterion)}. ${evidence}`.trim(),
        criterion: number,
      }),
    );
}
