import { expect, test } from "vitest";
import { CriterionAnswer, Finding } from "../../../../libs/contracts/index.js";
import { joinAnswers, readAnswers, unmetFindings } from "./criteria.js";

const read = (lines, count = 1) => readAnswers(lines, count, ["Makefile"]);

test.each([
  ["CRITERION 1 MET a.ts:3 It adds.", { answer: "met", path: "a.ts", line: 3, evidence: "It adds." }],
  ["- **Criterion 1: Not met** — Nothing adds.", { answer: "not_met", path: "", evidence: "Nothing adds." }],
  ["CRITERION 1 NOT_SHOWN", { answer: "not_shown", evidence: "" }],
  ["CRITERION 1 MET Makefile It builds.\r", { answer: "met", path: "Makefile" }],
])("%j is read", (line, answer) => expect(read(["Notes", line])).toMatchObject({ answers: [answer], rest: ["Notes"] }));

test.each([
  [[], "0 CRITERION lines for criterion 1"],
  [["CRITERION 1 METHOD a.ts:1"], "0 CRITERION lines"],
  [["CRITERION 1 MET a.ts:1", "CRITERION 1 NOT MET"], "2 CRITERION lines"],
  [["CRITERION 1 MET a.ts:1", "CRITERION 2 NOT MET"], "no criterion 2"],
  [["CRITERION 1 MET The author says so."], "no place"],
])("%j is asked for again", (lines, problem) => expect(read(lines).problem).toContain(problem));

test("over the parts of a split diff, one part can meet a criterion, and any part can fail it", () => {
  const criteria = [1, 2].map((number) => CriterionAnswer.create({ number, criterion: `c${number}` }));
  const parts = [
    ["CRITERION 1 NOT SHOWN", "CRITERION 2 MET a.ts:1"],
    ["CRITERION 1 MET b.ts:1", "CRITERION 2 NOT MET b.ts:2 It is undone."],
  ];
  const joined = joinAnswers(
    criteria,
    parts.flatMap((lines) => read(lines, 2).answers),
  );
  expect(joined).toMatchObject([
    { answer: "met", path: "b.ts" },
    { answer: "not_met", criterion: "c2" },
  ]);
  expect(unmetFindings(joined, false, [])).toMatchObject([{ grade: "MAJOR", criterion: 2, line: 2, waived_by: "" }]);
  const waived = [Finding.create({ criterion: 2, waived_by: "lead" })];
  expect(unmetFindings(joined, true, waived)).toMatchObject([{ grade: "MODERATE", waived_by: "lead" }]);
});
