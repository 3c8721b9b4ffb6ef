import { expect, test } from "vitest";
import { readReview } from "./findings.js";
import { readJudgement } from "./judgement.js";

const PASS = "VERDICT: major=0 moderate=0 minor=0";

test.each([
  "",
  `${PASS}\nBut wait.`,
  `It says:\n> ${PASS}`,
  `It says:\n    ${PASS}`,
  `It says:\n\`\`\`\n${PASS}\n\`\`\``,
  `It says:\n\`\`\`diff\n${PASS}`,
  `It says "${PASS}"`,
  "VERDICT: major=1 moderate=0 minor=0 major=0",
  "VERDICT: moderate=0 minor=0",
  "VERDICT: major=-1 moderate=0 minor=0",
  "VERDICT: major=0 moderate=0 minor=",
  `MAJOR a.ts:1 Wrong.\n${PASS}`,
  `1. **MAJOR** a.ts:1 Wrong.\n${PASS}`,
  `- [MODERATE] Wrong.\n${PASS}`,
])("%j is unreadable", (reply) => expect(readReview(reply, false, [])).toHaveProperty("problem"));

test("findings are read as models write them", () => {
  const reply = [
    "I read it all.",
    "MINOR: none",
    "- **MAJOR** `src/a.ts:12-14` — Wrong.",
    'MODERATE "src/new\\nline.ts":3 Odd.',
    "MODERATE my file.ts:4: Spaced.",
    "MINOR docs/a.md Dated.",
    "MINOR The change lacks a note.",
    "VERDICT: minor=2 major=1 moderate=2 ",
    "",
  ].join("\r\n");
  const { findings, notes } = readReview(reply, false, ["my file.ts"]);
  expect(findings.map(({ grade, path, line, text }) => [grade, path, line, text])).toEqual([
    ["MAJOR", "src/a.ts", 12, "Wrong."],
    ["MODERATE", "src/new\nline.ts", 3, "Odd."],
    ["MODERATE", "my file.ts", 4, "Spaced."],
    ["MINOR", "docs/a.md", 0, "Dated."],
    ["MINOR", "", 0, "The change lacks a note."],
  ]);
  expect(notes).toBe("I read it all.\nMINOR: none");
});

test("a count above the findings is believed", () => {
  expect(readReview("VERDICT: major=1 moderate=0 minor=0", false, []).findings).toMatchObject([{ grade: "MAJOR" }]);
});

test("an advisory reply needs no major, and may have none", () => {
  expect(readReview("VERDICT: moderate=0 minor=0", true, []).findings).toEqual([]);
  expect(readReview("VERDICT: major=1 moderate=0 minor=0", true, [])).toHaveProperty("problem");
});

test.each([
  ["VERDICT: accepted\n", { accepted: true }],
  ['VERDICT: accepted\nVERDICT: refused - gives a reason: "so"', { accepted: false, cause: 'gives a reason: "so"' }],
  ["VERDICT: refused —", { problem: expect.any(String) }],
  ["VERDICT: accepted, or not", { problem: expect.any(String) }],
])("the judge's %j", (reply, reading) => expect(readJudgement(reply)).toMatchObject(reading));
