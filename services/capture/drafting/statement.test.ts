import { expect, test } from "vitest";
import { readStatement } from "./statement.js";

const read = (said) =>
  readStatement({ problem: "Add dark mode", current_behavior: "", acceptance_criteria: [], ...said });
const numbered = (count: number) => Array.from({ length: count }, (_, index) => `case ${index + 1}`);

test("every part is trimmed, CRLF reads as LF, and a blank part is absent", () => {
  expect(read({ problem: "\uFEFF One\r\nTwo\rThree \n", current_behavior: " \t", acceptance_criteria: [" "] })).toEqual(
    {
      problem: "One\nTwo\nThree",
      currentBehavior: "",
      criteria: [],
      droppedCriteria: [],
    },
  );
});

test.each([
  ["no problem", { problem: "" }, "blank_problem_statement"],
  ["white space", { problem: " \r\n\u3000" }, "blank_problem_statement"],
  ["nothing visible", { problem: "\0\u200B" }, "blank_problem_statement"],
  ["a problem of 4,001 bytes", { problem: `${"é".repeat(2000)}x` }, "problem_statement_too_long"],
  ["a long current behavior", { current_behavior: "登".repeat(1334) }, "section_too_long"],
  ["a long criterion", { acceptance_criteria: ["x".repeat(4001)] }, "section_too_long"],
  [
    "a long criterion that would be dropped",
    { acceptance_criteria: [...numbered(12), "x".repeat(4001)] },
    "section_too_long",
  ],
])("%s is refused", (_name, said, reason) => {
  expect(() => read(said)).toThrow(expect.objectContaining({ reason }));
});

test("4,000 bytes are allowed, counted after cleaning", () => {
  const text = "é".repeat(2000);
  expect(
    read({ problem: ` ${text}\r\n`, current_behavior: text, acceptance_criteria: [`- ${text}\n${text}`] }),
  ).toEqual({
    problem: text,
    currentBehavior: text,
    criteria: [text, text],
    droppedCriteria: [],
  });
});

test("each line of each string is a criterion, and those after the twelfth are given back", () => {
  const all = numbered(14);
  const { criteria, droppedCriteria } = read({
    acceptance_criteria: [all.slice(0, 5).join("\r\n\r\n"), ...all.slice(5)],
  });
  expect(criteria).toEqual(all.slice(0, 12));
  expect(droppedCriteria).toEqual(["case 13", "case 14"]);
});

test.each([
  ["- [ ] works", ["works"]],
  ["  - [x] works", ["works"]],
  ["* [X] works", ["works"]],
  ["- works", ["works"]],
  ["* works", ["works"]],
  ["1. works", ["works"]],
  ["12) works", ["works"]],
  ["- -5 is refused", ["-5 is refused"]],
  ["-5 is refused", ["-5 is refused"]],
  ["--force works", ["--force works"]],
  ["1.5 s at most", ["1.5 s at most"]],
  ["*.ts files load", ["*.ts files load"]],
  ["- [x](x.md) opens", ["[x](x.md) opens"]],
  ["- [ ]", []],
  ["-", []],
])("the criterion %j reads as %j", (line, criteria) => {
  expect(read({ acceptance_criteria: [line] }).criteria).toEqual(criteria);
});
