import type { ReviewTask } from "../../../libs/contracts/index.js";
import { canBuildOn, draftVerdict } from "./decide-round.js";
import { limitsOf } from "./gate.js";
import { intentBlock, type OtherFiles } from "./prompts/blocks.js";
import { JUDGE_SYSTEM } from "./prompts/judge.js";
import { openingPrompt, reminder, resumingPrompt } from "./prompts/round.js";
import { replyShape, systemPrompt } from "./prompts/system.js";
import { JUDGEMENT_SHAPE } from "./replies/judgement.js";
import { isTrusted, type SubmissionState } from "./submission.js";
import type { TaskProgress } from "./task.js";

export function beginTask(
  current: SubmissionState,
  kind: TaskProgress["kind"],
  intent: string,
  diffs: readonly string[],
): TaskProgress {
  const common = { change: current.changeName, intent, session: "", problem: "" };
  if (kind === "judge") return { kind, ...common };
  const last = current.lastVerdict;
  const isOwnConversation =
    last?.account === current.account && last.change === current.changeName && last.intent === intent;
  return {
    kind,
    ...common,
    session: isOwnConversation && canBuildOn(current, last) && diffs.length === 1 ? last.session : "",
    draft: { ...draftVerdict(current), intent },
    maxRounds: limitsOf(current.gate).maxRounds,
    parts: diffs.map(({ length }) => length),
    reviews: [],
    waivedCriteria:
      last && canBuildOn(current, last)
        ? last.findings.filter(({ criterion, waived_by }) => criterion && waived_by)
        : [],
  };
}

/** Whether the progress that an earlier call left behind belongs to the same work, and so can be resumed. */
export function canResume(left: TaskProgress, fresh: TaskProgress, { runs }: Pick<SubmissionState, "runs">): boolean {
  // Otherwise an agent could answer some parts of a worker's review, or finish it in the name of the worker's run.
  const runId = left.kind === "review" && left.draft.run_id;
  if (left.kind === "review" && (runId ? !runs.includes(runId) : runs.length > 0)) return false;
  const outline = (progress: TaskProgress): string =>
    JSON.stringify([progress.change, progress.intent, progress.kind === "review" && progress.parts]);
  return outline(left) === outline(fresh);
}

export function writeTask(
  id: string,
  progress: TaskProgress,
  current: SubmissionState,
  diffs: readonly string[],
  others: OtherFiles,
): ReviewTask {
  const { kind: task, intent, session, problem } = progress;
  const askAgain = (opening: string, shape: string): string =>
    session ? reminder(problem, shape) : `${opening}\n\n${reminder(problem, shape)}`;
  if (progress.kind === "judge") {
    const prompt = problem ? askAgain(intentBlock(intent), JUDGEMENT_SHAPE) : intentBlock(intent);
    return { id, task, system: JUDGE_SYSTEM, prompt, session };
  }
  const part = progress.reviews.length;
  const last = current.lastVerdict;
  const earlier = last && isTrusted(current, last) ? last.findings : [];
  const input = { intent, diff: diffs[part] ?? "", part, parts: diffs.length, earlier, others, task: current.task };
  const ask = session ? resumingPrompt : openingPrompt;
  const prompt = problem ? askAgain(openingPrompt(input), replyShape(current.gate)) : ask(input);
  return { id, task, system: systemPrompt(current.gate), prompt, session };
}
