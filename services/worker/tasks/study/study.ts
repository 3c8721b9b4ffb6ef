import type { LockedWorktree } from "../../git/worktrees.js";
import { block, paragraphs } from "../../model/block.js";
import { resumesConversation } from "../../model/history.js";
import { failed, needsPerson, type RunResult } from "../../model/run-result.js";
import { type StudyKind, studyPrompt, studySystemPrompt } from "../../model/study-prompt.js";
import type { ActiveRun } from "../../runs/active-run.js";
import { Conversation } from "../implement/conversation.js";
import { TaskWatch } from "../implement/task-watch.js";

/** What differs between a plan and a report. */
export interface Study {
  readonly kind: StudyKind;
  /** Runs before the agent's first turn, and returns what to add to its prompt. */
  prepare(): Promise<string>;
  /** Returns the run's result if the agent's last message can be delivered, and else its faults. */
  accept(message: string): Promise<RunResult | string[]>;
}

/** The size limit of the briefing, in tokens. It is high, because the issue may hold a whole design. */
const PRIME_BUDGET = 60_000;
/** How often faults go back to the agent in one attempt. */
const MAX_CORRECTIONS = 4;

/** Has the agent deliver a plan or a report, from a fresh folder that is thrown away afterwards. */
export async function performStudy(
  run: ActiveRun,
  open: (run: ActiveRun, locked: LockedWorktree) => Study,
): Promise<RunResult> {
  const locked = await acquireFreshFolder(run);
  try {
    return await converse(run, locked, open(run, locked));
  } finally {
    await locked.release(true).catch((error: Error) => run.context.terminal.warn(error.message));
  }
}

/** The folder's name differs from a change's, so that neither gets the other's files if `deliver` is changed. */
async function acquireFreshFolder(run: ActiveRun): Promise<LockedWorktree> {
  const { upstream, worktrees } = run.context;
  const base = await (run.context.land === "merge"
    ? upstream.fetchMergeBase(run.signal)
    : upstream.fetchBase(run.signal));
  const wanted = { base, branch: upstream.baseBranch, successes: 0, untrusted: false };
  for (;;) {
    const locked = await worktrees.acquire(`${run.work.job.id} ${run.work.run.deliver}`, wanted, run.folderOptions);
    if (locked.isNew) return locked;
    await locked.release(true);
  }
}

async function converse(run: ActiveRun, locked: LockedWorktree, study: Study): Promise<RunResult> {
  const task = await TaskWatch.start(run);
  const conversation = await startConversation(run, locked, study);
  const whole = `Give the whole ${study.kind} again in your last message.`;
  let [feedback, corrections] = ["", 0];
  for (;;) {
    if (feedback) run.transcript.note(`The agent is told:\n${feedback}`);
    const { text, question } = await conversation.send(feedback);
    // The server accepts no steer from this step on, so none can arrive after the look for news.
    await run.startStep("post");
    const news = await task.takeNews();
    if (news?.kind === "news") {
      conversation.addToTask(news.prompt);
      feedback = paragraphs(news.prompt, `This is newer than the task, and goes before it where they differ. ${whole}`);
      continue;
    }
    if (question) return { ...needsPerson(paragraphs(question, text)), stuck_on: "question" };
    const accepted = await study.accept(conversation.lastMessage);
    if (!Array.isArray(accepted)) return accepted;
    const faults = accepted.join("\n");
    if (++corrections > MAX_CORRECTIONS) return failed(`The agent delivered no usable ${study.kind}.\n${faults}`);
    run.print(`The ${study.kind} goes back to the agent: ${accepted[0]}`);
    feedback = paragraphs(`The ${study.kind} cannot be delivered yet:`, block("findings", faults), whole);
  }
}

async function startConversation(run: ActiveRun, { access }: LockedWorktree, study: Study): Promise<Conversation> {
  const { kind } = study;
  const { job, failed_run } = run.work;
  const background = await study.prepare();
  const request = { ...run.context.repository, id: job.issue_id, budget: PRIME_BUDGET };
  const { text: prime } = await run.client.call("TrackerService/Prime", request);
  // A plan that was sent back with a plain retry left its summary as the job's problem.
  const hasFailed = job.problem !== "" && failed_run?.outcome !== "planned";
  const failure = hasFailed
    ? { problem: job.problem, log: failed_run?.log ?? "", outcome: failed_run?.outcome }
    : undefined;
  return new Conversation(run, {
    access,
    untrusted: false,
    resumes: resumesConversation(run.work, await run.listEarlierRuns()),
    system: studySystemPrompt(kind, run.sandboxes !== undefined),
    task: studyPrompt({ kind, prime, background, failure, instructions: job.instructions?.items ?? [] }),
  });
}
