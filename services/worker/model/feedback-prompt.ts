import type { GateOutcome } from "../../../libs/checkout/review/outcome.js";
import { locationOf } from "../../../libs/checkout/review/outcome.js";
import { block, paragraphs } from "./block.js";
import { type FolderProblem, problemPrompt, problemText } from "./folder-problems.js";

/** What has landed since the agent's last turn. */
export interface LandedMeanwhile {
  /** The newest ones, each as its short hash and its subject. */
  readonly commits: readonly string[];
  readonly olderCommits: number;
  /** The files that those commits and the change have both touched. */
  readonly sharedPaths: readonly string[];
}

/** Why a change cannot land yet. */
export type Rejection =
  | Readonly<{ kind: "check"; failure: string; output: string; ignored: readonly string[]; landed?: LandedMeanwhile }>
  | Readonly<{ kind: "folder"; problems: readonly FolderProblem[] }>
  | Readonly<{ kind: "conflict"; paths: readonly string[]; landed?: LandedMeanwhile }>
  | Readonly<{ kind: "secret"; paths: readonly string[] }>
  | Readonly<{ kind: "protected"; paths: readonly string[] }>
  | Readonly<{ kind: "news"; prompt: string }>
  | Readonly<{ kind: "intent"; cause: string }>
  | Readonly<{ kind: "findings"; gates: readonly GateOutcome[]; isSmallFix: boolean }>;

/** Returns the prompt that tells the agent why its change was rejected. */
export function feedbackPrompt(rejection: Rejection): string {
  switch (rejection.kind) {
    case "check":
      return paragraphs(
        `The check failed: ${rejection.failure}. This is the end of what it printed:`,
        block("output", rejection.output),
        rejection.landed && landedPrompt(rejection.landed),
        "Find the cause and fix it. Do not weaken the check or the tests.",
        rejection.ignored.length > 0 &&
          paragraphs(
            "The check ran in a fresh checkout, without these files of yours, which git ignores. If it needs them, add them with `git add --force`, or correct .gitignore:",
            block("files", rejection.ignored.join("\n")),
          ),
      );
    case "folder":
      return paragraphs(...rejection.problems.map(problemPrompt));
    case "conflict":
      return paragraphs(
        "Other work has landed meanwhile. Your change is now on top of it, and these files have a merge conflict:",
        block("files", rejection.paths.join("\n")),
        `Between git's conflict markers, the first side is what has landed and the second is yours. Edit each file so that \
it does what both sides meant, and remove the markers. A file without markers is binary, or was deleted or moved by one \
side: see that it is as it should be. No rebase is in progress, so there is nothing to continue.`,
        rejection.landed && landedPrompt(rejection.landed),
      );
    case "secret":
      return paragraphs(
        "These files hold the value of a secret from your environment, and cannot be committed:",
        block("files", rejection.paths.join("\n")),
        "Take the value out, or delete the file if it is no part of the work.",
      );
    case "protected":
      return paragraphs(
        "Your change edits these files, which are protected because they decide how changes are checked:",
        block("files", rejection.paths.join("\n")),
        "Put them back as they were, and make the check pass without that edit. If the task cannot be done without it, keep the edit and say why. The change then waits until a person approves it.",
      );
    case "news":
      return paragraphs(
        rejection.prompt,
        "This is newer than the task, and goes before it where they differ. Your files are as you left them, and nothing has landed. Bring the work in line with it, undo what it rules out, and finish the task.",
      );
    case "intent":
      return paragraphs(
        "The change's intent was refused:",
        block("findings", rejection.cause),
        "Change no file. Answer with a new INTENT line that says what the change does, and nothing else about it.",
      );
    case "findings":
      return paragraphs(
        "The review did not pass. Its findings:",
        block("findings", findingsText(rejection.gates)),
        rejection.isSmallFix
          ? "The approach stands. Fix each MODERATE finding with a small edit, in the files concerned, and change nothing else."
          : "A MAJOR finding means that the work is wrong as it is. Rework it, and fix the MODERATE findings too. It will be reviewed again.",
        "MINOR findings are optional. The reviewer does not see your reply, so if you are sure that a finding is mistaken, change nothing and put that to a person with a QUESTION line.",
      );
  }
}

function landedPrompt({ commits, olderCommits, sharedPaths }: LandedMeanwhile): string {
  return paragraphs(
    "These commits have landed since your last turn, and your files are now on top of them:",
    block("commits", [...commits, ...(olderCommits > 0 ? [`and ${olderCommits} older ones`] : [])].join("\n")),
    sharedPaths.length === 0
      ? "They touch none of the files that you have changed."
      : paragraphs("They and your change have both touched these files:", block("files", sharedPaths.join("\n"))),
  );
}

/** Describes a rejection for the run's summary, which the next attempt's prompt also includes. */
export function rejectionText(rejection: Rejection): string {
  switch (rejection.kind) {
    case "check":
      return paragraphs(
        `The check failed: ${rejection.failure}.\n${rejection.output.slice(-2_000).toWellFormed()}`.trim(),
        rejection.ignored.length > 0 && problemText({ kind: "ignored", paths: rejection.ignored }),
      );
    case "folder":
      return rejection.problems.map(problemText).join("\n");
    case "conflict":
      return `A merge conflict was left in ${rejection.paths.join(", ")}.`;
    case "secret":
      return `A secret's value is in ${rejection.paths.join(", ")}.`;
    case "protected":
      return `The change edits protected paths: ${rejection.paths.join(", ")}.`;
    case "news":
      return "A person has added to the task.";
    case "intent":
      return rejection.cause;
    case "findings":
      return `The review did not pass.\n${findingsText(rejection.gates)}`;
  }
}

/** Lists the findings that no maintainer has waived, one per line, and any other reason that blocks a gate. */
export function findingsText(gates: readonly GateOutcome[]): string {
  const lines = gates.flatMap(({ gate, findings, reason, advisory }) => {
    const name = advisory ? `${gate}, advisory` : gate;
    const open = findings
      .filter(({ waived_by }) => !waived_by)
      .map((finding) => [finding.grade, locationOf(finding), finding.text].filter(Boolean).join(" "));
    return [...open, ...(reason ? [reason] : [])].map((text) => `[${name}] ${text}`);
  });
  return lines.join("\n");
}
