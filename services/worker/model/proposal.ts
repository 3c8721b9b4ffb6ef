import type { JsonInput } from "../../../libs/client/json-methods.js";
import { parsePlan } from "../../../libs/client/plan-file.js";
import type { PlannedIssue } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";

export type Proposal = Readonly<{ issues: JsonInput<PlannedIssue>[]; summary: string }> | Readonly<{ fault: string }>;

/** A block ends at a fence that is indented no further than its start, so a description may hold code blocks. */
const CODE_BLOCK = /^(?<indent> *)(?<fence>`{3,}|~{3,})[^`\n]*\n(?<body>[\s\S]*?)^\k<indent>\k<fence>[`~]* *$/gm;
const LISTS_ISSUES = /\btitle["']?\s*:|^issues:/m;
const BARE_PLAN = /^issues:/m;

/** Finds the plan in an agent's message: the one code block that lists issues, or else YAML without a block. */
export function readProposal(message: string): Proposal {
  const [found, second] = [...message.matchAll(CODE_BLOCK)].filter(({ groups }) =>
    LISTS_ISSUES.test(groups?.body ?? ""),
  );
  if (second) return { fault: "Several blocks of the last message list issues: give the whole plan in one." };
  const start = found?.index ?? message.search(BARE_PLAN);
  if (start === -1) return { fault: "The last message has no YAML block that lists issues." };
  const summary = message.slice(0, start) + (found ? message.slice(start + found[0].length) : "");
  try {
    const issues = parsePlan("The plan", Buffer.from(found?.groups?.body ?? message.slice(start)));
    return { issues, summary: summary.replace(/\n{3,}/g, "\n\n").trim() };
  } catch (error) {
    if (error instanceof Refusal) return { fault: error.message };
    throw error;
  }
}
