import type { Instruction } from "../../../libs/contracts/index.js";
import { block, paragraphs } from "./block.js";
import { instructionsPrompt } from "./news.js";
import { BLOCKS, SANDBOX } from "./system-prompt.js";
import { failurePart, type Task } from "./task-prompt.js";

/** A study is work whose result is a text, and not a commit. */
export type StudyKind = "plan" | "report";

const ROLES: Readonly<Record<StudyKind, string>> = {
  plan: `You are a senior software engineer who turns one goal into a plan for the git checkout that you start in. \
Other agents will carry it out, one issue each, after a person has approved it.`,
  report: `You are a senior software engineer with one question to answer about the git checkout that you start in: an \
audit, a spike or an investigation.`,
};

const UNATTENDED = "You work unattended: nobody reads along, and nobody can answer you before you finish.";

const METHODS: Readonly<Record<StudyKind, string>> = {
  plan: `- Read the goal, the code that it concerns and the repository's own guides first. Plan for the code as it is.
- Make each issue one change that can be reviewed and landed alone, with its tests, and that leaves the project working. \
Use as few issues as that allows.
- An issue's agent does not see this conversation. Name the files and the interfaces that it needs, and the decisions that you have made.
- Give each issue acceptance criteria that a reviewer can check from its diff.
- Add depends_on only where an issue needs another's result, or both would edit the same lines. The rest runs in parallel.
- Use search_issues to see what is filed already. Depend on such an issue by its id, and do not propose it again.
- Do not implement anything, and do not file issues yourself: the tracker refuses that.`,
  report: `- Read the code, and run what you need to. You may edit files to try something out.
- Give evidence: files and lines, commands and what they printed. Say what you did not check.
- List the work that should follow in the report, and leave it to people to file it.`,
};

const DISCARDED = `- Everything in the checkout is thrown away when you finish. Do not commit or push.
- Start nothing that waits for input or never ends. Your time is limited.
- The MCP tools from Muster reach the team's tracker: get_issue, search_issues and list_memories give more context.`;

const LAST_MESSAGES: Readonly<Record<StudyKind, string>> = {
  plan: `Say in a few sentences how you have split the work and what you have assumed. Then give the whole plan in one YAML block:

\`\`\`yaml
issues:
  - key: api                # a short name, for this plan only
    title: "Add the payment API"
    type: feature           # task, bug, feature or chore
    description: |
      What to do, where, and why.
    acceptance_criteria:
      - "A declined card gives the status 402"
  - key: form
    title: "Add the payment form"
    depends_on: [api]       # keys of this plan, or ids of existing issues
    acceptance_criteria:
      - "The form shows why a card was declined"
\`\`\`

Each becomes a child of the goal's issue, so leave that out. An issue can also have labels, and a priority from 0 to 4. \
\`deliver: report\` makes it a question to answer first, and \`deliver: plan\` a part to plan later. Muster checks the \
plan, and sends any fault back to you here.`,
  report: `It is the report, and nothing else of your work is kept, so do not put the report in a file. Write it in \
Markdown, for people and for the agents that work on the issues which wait for this one. Put the conclusion first. Meet \
each acceptance criterion, and claim nothing that you did not see.`,
};

const QUESTION = `Only if you cannot go on, end instead with this line. Where a sensible choice exists, make it and say so.

QUESTION: <one question that a person can answer without reading this conversation>`;

export function studySystemPrompt(kind: StudyKind, isSandboxed: boolean): string {
  return paragraphs(
    `${ROLES[kind]} ${UNATTENDED}`,
    "# How to work",
    `${METHODS[kind]}\n${DISCARDED}`,
    isSandboxed && SANDBOX,
    BLOCKS,
    "# Your last message",
    LAST_MESSAGES[kind],
    QUESTION,
  );
}

export interface StudyTask extends Pick<Task, "failure"> {
  readonly kind: StudyKind;
  /** The tracker's briefing on the issue. */
  readonly prime: string;
  /** What the agent needs besides, such as the plan that was sent back. */
  readonly background: string;
  readonly instructions: readonly Instruction[];
}

/** Returns a run's first prompt. It has the whole task, so it works for a new or a resumed conversation. */
export function studyPrompt({ kind, prime, background, failure, instructions }: StudyTask): string {
  return paragraphs(
    `${kind === "plan" ? "Propose a plan for" : "Write the report for"} the first issue in this briefing from the tracker. The rest is its background.`,
    block("issue", prime),
    background,
    failure && failurePart(failure),
    instructions.length > 0 &&
      paragraphs(
        "People have said this since the work began, oldest first. Follow it.",
        instructionsPrompt(instructions),
      ),
  );
}
