import { locationOf, mayLand, type Review, type ReviewOutcome, trailersOf } from "../../../checkout/review/outcome.js";
import { runReview } from "../../../checkout/review/run-review.js";
import { submitFix } from "../../../checkout/review/submit-fix.js";
import type { Selection } from "../../../checkout/review/target.js";
import { shellQuote } from "../../../common/text/shell-quote.js";
import { quote } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { interruptible } from "../keep-running.js";
import { NO_GATES } from "./gates.js";
import { openReview, openTarget } from "./open-review.js";
import { gateLines } from "./results.js";

type ReviewOptions = Selection &
  Readonly<{
    intent?: string;
    fixed: boolean;
    gate: string[];
    change?: string;
    issue?: string;
    author?: string;
    restate: boolean;
    captureMinors: boolean;
  }>;

export async function review(invocation: Invocation<ReviewOptions>): Promise<Report> {
  const { options, terminal, json } = invocation;
  const { intent = "", fixed, restate } = options;
  if (!fixed && intent.trim() === "") {
    throw new UsageError(
      'Say in one line what the change does, with --intent "…", or pass --fixed after fixing MODERATE findings.',
    );
  }
  const opened = await openReview(invocation, await openTarget(invocation, options), options.gate);
  const outcome = await interruptible((signal) => {
    const { issue, change: name = issue, author } = options;
    const asked = { ...opened, signal, change: { ...opened.change, name, author, issue_id: issue } };
    if (fixed) return submitFix(asked);
    return runReview(asked, {
      intent,
      restate,
      onEvent: (event) => void (event.type === "warning" && terminal.warn(event.text)),
      onTask: (gate, { task }) =>
        void (json || terminal.note(task === "judge" ? "Checking the intent…" : `Reviewing for ${gate}…`)),
    });
  });

  const kept = outcome.gates.find((gate) => gate.intent && gate.intent !== intent.trim() && !gate.advisory)?.intent;
  if (kept && !fixed && !json)
    terminal.note(`The review used the earlier intent, ${quote(kept)}. --restate replaces it from the next round on.`);
  for (const { gate, round, acceptance } of outcome.gates) {
    const wantsIssue = opened.gates.some(({ definition }) => definition.name === gate && definition.acceptance);
    if (wantsIssue && round > 0 && !acceptance)
      terminal.warn(
        `The gate ${gate} has checked no acceptance criteria, because no issue was named: pass --issue ID.`,
      );
  }
  const captured = options.captureMinors ? await captureMinors(opened, outcome) : [];
  const answer = report({ ...outcome, captured }, (shown, style) => [
    shown.gates.map((gate) => gateLines(gate, style)),
    captured.length > 0 && `Captured ${shown.captured.map(style.id).join(", ")}`,
    shown.gates.length > 0 && "",
    nextStep(shown, options),
  ]);
  return { ...answer, exitCode: mayLand(outcome) ? 0 : 1 };
}

function nextStep({ state, gates }: ReviewOutcome, options: ReviewOptions): Lines {
  const { range, intent } = options;
  const record = range ? "commit" : "stage";
  if (gates.length === 0) return NO_GATES;
  if (state === "skipped")
    return `No gate has reviewed anything.${range ? "" : " Only what is staged counts: see git status."}`;
  if (state === "fixes_required")
    return `Fix the MODERATE findings, ${record} the fix, and run \`${sameReview(options)} --fixed\`.`;
  if (state === "blocked") {
    const mayRework = gates.some(({ state, reason }) => state === "blocked" && !reason);
    const again = `${sameReview(options)} --intent ${intent?.trim() ? shellQuote(intent.trim()) : '"…"'}`;
    return mayRework ? `Rework the change, ${record} it, and run \`${again}\`.` : "The change cannot land yet.";
  }
  return [
    "Passed. The commit needs these trailers, which the hook of `muster gate install` writes:",
    "",
    trailersOf(gates).flatMap((trailer) => trailer.split("\n")),
  ];
}

/** Returns the `muster review` command with the flags that select this same change. */
function sameReview({ amend, range, change, issue, author }: ReviewOptions): string {
  const named = Object.entries({ range, change, issue, author }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, shellQuote(value)] : [],
  );
  return ["muster review", ...(amend ? ["--amend"] : []), ...named].join(" ");
}

/** Capture reuses an issue with the same text, so running this twice creates no duplicates. */
async function captureMinors({ client, repository }: Review, { gates }: ReviewOutcome): Promise<string[]> {
  const ids = new Set<string>();
  for (const { gate, findings } of gates) {
    for (const finding of findings.filter(({ grade, waived_by }) => grade === "MINOR" && !waived_by)) {
      const { issue } = await client.call("CaptureService/CaptureIssue", {
        ...repository,
        problem: [finding.path, finding.text].filter(Boolean).join(": "),
        current_behavior: `Found by the review gate ${gate}${finding.path && `, at ${locationOf(finding)}`}.`,
      });
      if (issue) ids.add(issue.id);
    }
  }
  return [...ids];
}
