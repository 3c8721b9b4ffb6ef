import type { ReviewTask } from "../../contracts/index.js";
import { needsNewConversation, RunnerFailure } from "../runners/errors.js";
import type { AgentEvent } from "../runners/events.js";
import type { JobSandboxes } from "../sandbox/job-sandboxes.js";
import { eachGate, type Review, type ReviewOutcome } from "./outcome.js";
import type { Gate } from "./policy.js";
import { otherFiles } from "./target.js";
import { ReviewWorkspace } from "./workspace.js";

interface RunReviewOptions {
  readonly intent: string;
  /** Replaces the intent that the change already has. */
  readonly restate?: boolean | undefined;
  /** Called before each call to a model. */
  readonly onTask?: ((gate: string, task: ReviewTask) => void) | undefined;
  /** Called with each event of a judge or a reviewer. */
  readonly onEvent?: ((event: AgentEvent, gate: string) => void) | undefined;
  /** Called when a gate's runner has answered. */
  readonly onReply?: ((gate: Gate) => void) | undefined;
  /** Runs each judge and reviewer in a sandbox. */
  readonly sandboxes?: JobSandboxes | undefined;
}

/** How long one request waits. It is below the idle timeout of common proxies. */
const WAIT = "25s";
/** How often a task is renewed. The server lets it expire after three times as long. */
const RENEW_MS = 10_000;

/**
 * Runs whatever models the server asks for, until each gate has a result.
 *
 * @example
 * const subject = await selectTarget(await openRepository(cwd, env), { range: "main..HEAD" });
 * const review = { client, repository, subject, gates: subject.policy.gates, change: { name: "shop-12" } };
 * const { state, gates } = await runReview(review, { intent: "Add a coupon field to the cart" });
 */
export async function runReview(review: Review, options: RunReviewOptions): Promise<ReviewOutcome> {
  const { client, target, change, signal } = review;
  const { intent, restate, onTask } = options;
  const workspace = new ReviewWorkspace(target, change.name || change.branch || "", options.sandboxes);
  try {
    return await eachGate(review, async (about, gate, scope) => {
      const request = {
        ...about,
        ...(await otherFiles(target, gate, scope)),
        patches: await scope.patches(),
        intent,
        restate,
        wait: WAIT,
      };
      for (;;) {
        const { result, task } = await client.call("ReviewGateService/RequestReview", request, { signal });
        if (result) return result;
        if (!task) continue;
        onTask?.(gate.definition.name, task);
        await perform(review, workspace, gate, task, options);
      }
    });
  } finally {
    await workspace.remove();
  }
}

async function perform(
  { client, repository, signal }: Review,
  workspace: ReviewWorkspace,
  gate: Gate,
  task: ReviewTask,
  { onEvent, onReply }: RunReviewOptions,
): Promise<void> {
  const held = { ...repository, task_id: task.id };
  // A failed renewal matters only if another caller takes the task, and then the reply is refused anyway.
  const renewal = setInterval(() => client.call("ReviewGateService/RenewTask", held).catch(() => {}), RENEW_MS);
  try {
    const report = (event: AgentEvent): void => onEvent?.(event, gate.definition.name);
    const turn = { ...task, task: task.task === "judge" ? "judge" : "review", signal, onEvent: report } as const;
    const { text, session, model } = await workspace.run(gate, turn);
    onReply?.(gate);
    await client.call("ReviewGateService/SubmitReply", { ...held, text: text.toWellFormed(), session, model });
  } catch (error) {
    if ((error as { reason?: string }).reason === "lease_lost") return;
    if (error instanceof RunnerFailure) error.runner = gate.runnerName;
    const session_lost = task.session !== "" && needsNewConversation(error);
    const abandoning = client.call("ReviewGateService/AbandonTask", { ...held, session_lost });
    if (session_lost) return void (await abandoning);
    await abandoning.catch(() => {});
    throw error;
  } finally {
    clearInterval(renewal);
  }
}
