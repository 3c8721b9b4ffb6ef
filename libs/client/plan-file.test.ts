import { expect, test } from "vitest";
import { parsePlan } from "./plan-file.js";

const parse = (content) => parsePlan("plan.yaml", Buffer.from(content));

const LIST = `- key: 1
  title: Café
  type: epic
  priority: 0
  notes:

- title: Form
  parent: 1
  depends_on: t-9
  labels: [ui, web]
  acceptance_criteria: [Pays, Refunds]
  description: |
    One
    two
`;
const UNDER_KEY = `issues:\n${LIST}`;
const EXPECTED = [
  { key: "1", fields: { title: "Café", issue_type: "epic", priority: "0" } },
  {
    fields: { title: "Form", acceptance_criteria: "Pays\nRefunds", description: "One\ntwo\n" },
    parent: "1",
    depends_on: ["t-9"],
    labels: ["ui", "web"],
  },
];

test.each([
  ["a bare list", LIST],
  ["a list under issues", UNDER_KEY],
  ["a byte order mark and CRLF", `\ufeff${UNDER_KEY.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${LIST}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${LIST}`, "utf16le").swap16()],
])("%s reads the same", (_name, content) => expect(parse(content)).toEqual(EXPECTED));

test("JSON indented with tabs is a plan", () => {
  const json = JSON.stringify({ issues: [{ title: "A", issue_type: "bug", metadata: { n: 1.5 } }] }, null, "\t");
  expect(parse(json)).toEqual([{ fields: { title: "A", issue_type: "bug", metadata: { n: 1.5 } } }]);
});

test.each([
  ["- title: A\n- titel: B", 'line 2: the key "titel" is unknown'],
  ["issues:\n- title: A\n  dependson: [b]", 'line 3: the key "dependson" is unknown'],
  ["tasks: []", 'line 1: the key "tasks" is unknown'],
  ["- title: A\n- key: b", "line 2: 1.title: every issue needs a title"],
  ["- title: A\n  labels: [1.10]", "line 2: 0.labels.0: give text, in quotes"],
  ["- title: A\n  metadata: {id: 12345678901234567890}", "line 2: 0.metadata: a number here is too large"],
  ["- title: A\n  metadata: &loop {again: *loop}", "line 2: 0.metadata"],
  ["- title: A\n  type: bug\n  issue_type: task", "not both"],
  ["- Just a sentence", "line 1: 0: write an issue as keys and values"],
  ["- title: [", "not valid YAML or JSON"],
  ["", "list the issues to create"],
  ["[]", "list the issues to create"],
])("%j is refused", (content, words) => expect(() => parse(content)).toThrow(words));
