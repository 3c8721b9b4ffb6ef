import { expect, test } from "vitest";
import { TranscriptEntry } from "../../../../../libs/contracts/index.js";
import { summarizeInput, withEntries } from "./blocks.js";

const ENTRIES = [
  { kind: "text", source: "agent", text: "Two " },
  { kind: "text", source: "agent", text: "calls." },
  { kind: "tool_call", source: "agent", tool_id: "a", text: "ls" },
  { kind: "tool_call", source: "agent", tool_id: "b", text: "pwd" },
  { kind: "tool_result", source: "agent", tool_id: "a", text: "no", is_error: true },
  { kind: "tool_result", source: "agent", tool_id: "cut", text: "alone" },
  { kind: "output", source: "setup", text: "one" },
  { kind: "output", source: "check", text: "two" },
].map((entry) => TranscriptEntry.fromPartial(entry));

test.each(ENTRIES.map((_, index) => index))(
  "text is joined and results find their calls, with a page of %i",
  (size) => {
    const blocks = withEntries(withEntries([], ENTRIES.slice(0, size)), ENTRIES.slice(size));
    expect(blocks.map(({ text, result, is_error }) => [text, result, is_error])).toEqual([
      ["Two calls.", undefined, false],
      ["ls", "no", true],
      ["pwd", undefined, false],
      ["alone", undefined, false],
      ["one", undefined, false],
      ["two", undefined, false],
    ]);
  },
);

test.each([
  ['{"command":["npm","test"],"timeout":5}', "npm test"],
  ['{"file_path":"a.ts","content":"x"}', "a.ts"],
  ['{"slug":"x"}', '{"slug":"x"}'],
  ["null", "null"],
  ["ls -l", "ls -l"],
])("the input %s is summarized as %s", (input, summary) => {
  expect(summarizeInput(input)).toBe(summary);
});
