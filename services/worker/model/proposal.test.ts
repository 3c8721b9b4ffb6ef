import { expect, test } from "vitest";
import { readProposal } from "./proposal.js";

const FENCE = "```";
const block = (body: string, language = "yaml") => `${FENCE}${language}\n${body}\n${FENCE}`;
const titled = (title: string) => ({ issues: [{ fields: { title } }] });

test("the block that lists issues is the plan, and the rest is the summary", () => {
  const others = [block("a: 1"), block("npm test", "sh")];
  const proposal = readProposal(["First:", others[0], block('[{ "title": "Final" }]', "json"), others[1]].join("\n\n"));
  expect(proposal).toMatchObject({ ...titled("Final"), summary: ["First:", ...others].join("\n\n") });
});

test("a description can hold a code block", () => {
  const plan = `- title: A\n  description: |\n    ${FENCE}js\n    a()\n    ${FENCE}\n- title: B`;
  expect(readProposal(block(plan))).toMatchObject({
    issues: [{ fields: { description: `${block("a()", "js")}\n` } }, {}],
  });
});

test("YAML without a block is taken too", () => {
  expect(readProposal("Here.\nissues:\n  - title: A")).toMatchObject({ ...titled("A"), summary: "Here." });
});

test.each([
  ["I have filed them.", "no YAML block"],
  [`${block("- title: Phase 1")}\n${block("- title: Phase 2")}`, "the whole plan in one"],
  [block("issues: []"), "list the issues"],
  [block("- title: A\n  blockers: [b]"), 'line 2: the key "blockers" is unknown'],
])("%j has a fault", (message, fault) => {
  expect(readProposal(message)).toEqual({ fault: expect.stringContaining(fault) });
});
