import { expect, test } from "vitest";
import { blankIssue } from "../../store/blank-rows.js";
import { decideJoin } from "./decide.js";

const issue = { ...blankIssue("r/t-1"), title: "Add dark mode", subscribers: ["robin"] };
const HELD = [
  "## Outcome\n\nThe app is too bright. It never\nworks offline.\n\n- [x] Has a toggle\n- [ ] Follows the system",
];
const join = (text: string) => decideJoin(issue, HELD, [{ heading: "Outcome", text, checkbox: false }], "robin");

test.each(["add dark\nmode!", "has a toggle.", "Follows the system", "It never works offline. The app is too bright"])(
  "%j is held already, and adds nothing",
  (text) => expect(join(text)).toEqual([]),
);

test.each(["It never works", "too bright", "Add dark mode. Soon, please.", "?!"])(
  "%j is news, and becomes a comment",
  (text) => {
    expect(join(text)).toMatchObject([{ $case: "comment_added", value: { text: `## Outcome\n\n${text}` } }]);
  },
);
