import { mayLand, type ReviewOutcome, trailersOf } from "../../../libs/checkout/review/outcome.js";
import { selectTarget } from "../../../libs/checkout/review/target.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import type { GateState } from "../../../libs/domain/verdicts/gate-state.js";
import { contains } from "../git/remote.js";
import { headline } from "../model/answer.js";
import { paragraphs } from "../model/block.js";
import { safeName } from "../model/names.js";
import { failed, needsPerson, type RunResult } from "../model/run-result.js";
import { fenced, verdictLine, verdictMarkdown } from "../model/verdict-text.js";
import type { ActiveRun } from "../runs/active-run.js";
import { readThread, sanitizeForForge } from "../runs/forge-thread.js";
import { runGates } from "../runs/gates.js";

const VERDICTS: Readonly<Partial<Record<GateState, string>>> = { passed: "approve", skipped: "comment" };

/** Reviews a pull request with the gates of its base, and posts a review and a status. None of its code runs. */
export async function reviewPullRequest(run: ActiveRun): Promise<RunResult> {
  const { upstream, checkout } = run.context;
  const { remote } = upstream;
  const { thread, pull_request: pull } = (await readThread(run)) ?? {};
  if (!thread || !pull)
    return needsPerson("A review was asked for, but this is not a pull request on a connected forge.");
  if (thread.closed) return { outcome: "answered", summary: "The pull request was closed before it was reviewed." };

  const { head_commit: commit, head_ref, head_branch, base_branch } = pull;
  const base = await remote.fetchBranch(base_branch, run.signal);
  // The branch is checked too, because a forge updates a pull request's ref some time after a push.
  const hasHead =
    (await contains(checkout, await remote.fetch(head_ref, run.signal), commit)) ||
    (await remote.branchContains(head_branch, commit, run.signal));
  if (!base || !hasHead) return failed(`The remote ${upstream.name} lacks the pull request's base or head.`);

  const target = await selectTarget(checkout, { range: `${base}..${commit}` });
  await run.diff.show(target.repository.git, target, commit);
  const earlier = await run.listEarlierRuns();
  const ask = (intent: string): Promise<ReviewOutcome> =>
    runGates(run, { target, change: `${safeName(thread.id)}_review`, intent, isFix: false, earlier });
  const plainIntent = `Apply pull request ${thread.number}`;
  const outcome = await ask(headline(thread.title) || plainIntent).catch((error: unknown) => {
    // If the judge refuses the title as an intent, the reviewer gets a neutral intent instead.
    if (error instanceof Refusal && error.reason === "intent_refused") return ask(plainIntent);
    throw error;
  });

  const trailers = mayLand(outcome) ? trailersOf(outcome.gates).join("\n") : "";
  const text = paragraphs(
    verdictMarkdown(outcome),
    trailers && paragraphs("For the message of the squash or merge commit:", fenced(trailers)),
  );
  const [verdict, summary] = [VERDICTS[outcome.state] ?? "request_changes", verdictLine(outcome)];
  await run.startStep("post");
  const head = { ...run.underLease, commit };
  await run.client.call("ForgeService/PostReview", { ...head, verdict, text: sanitizeForForge(run, text) });
  const state = mayLand(outcome) ? "success" : "failure";
  await run.client.call("ForgeService/SetCommitStatus", { ...head, state, description: summary });
  return { outcome: "answered", summary };
}
