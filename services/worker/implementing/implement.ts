import type { WorkerContext } from "../context.js";
import type { ActiveRun } from "../runs/active-run.js";
import { type Ending, needsPerson } from "../runs/ending.js";
import { type ForgeThread, readThread, reply } from "../runs/forge-thread.js";
import { changeName, countSuccesses, cutShort } from "../runs/history.js";
import { announce } from "./announce.js";
import { Attempt } from "./attempt.js";
import { Destination, type Target } from "./destination.js";

/** Has the agent do an issue, or what a thread asks for, unless an earlier run has got it there already. */
export async function implement(context: WorkerContext, run: ActiveRun): Promise<Ending> {
  const thread = await readThread(context, run);
  if (thread?.thread?.closed) return { outcome: "answered", summary: "The thread was closed before the work began." };
  const obstacle = findObstacle(context, thread);
  const ending = obstacle ? needsPerson(obstacle) : await deliver(context, run, thread);
  // Whoever asked is waiting in the thread, and may have no inbox.
  if (thread && ending.outcome === "needs_person") await reply(context, run, run.work.run.id, ending.summary);
  return ending;
}

async function deliver(context: WorkerContext, run: ActiveRun, thread: ForgeThread | undefined): Promise<Ending> {
  const { job, run: current } = run.work;
  const { runs } = await run.client.call("FleetService/ListRuns", { ...context.repository, job_id: job.id });
  const earlier = runs.filter(({ id }) => id !== current.id);
  const destination = new Destination(context, run, thread, cutShort(current, earlier));
  const recognise = async (target: Target): Promise<Ending | undefined> => {
    const delivery = await destination.findDelivered(target);
    if (!delivery) return undefined;
    run.say(`An earlier run has delivered ${delivery.commit}`);
    const verdict = earlier.find(({ commit }) => commit === delivery.commit)?.verdict || "Passed";
    run.note({ verdict });
    await context.worktrees.sweep(delivery.commit);
    const told = { text: "", verdict, review: `**Review:** ${verdict}` };
    return announce(context, run, thread, { ...delivery, land: destination.land, ...told });
  };

  const target = await destination.aim();
  const recognised = await recognise(target);
  if (recognised) return recognised;

  const untrusted = Boolean(thread?.pull_request && !thread.author_trusted);
  // A stranger's muster.yaml could name any program as its reviewer.
  const policyFrom = untrusted ? await context.remote.fetchBase(run.signal) : undefined;
  const [name, wasInterrupted] = [changeName(current, earlier), earlier[0]?.outcome === "rate_limited"];
  const assignment = { thread, destination, untrusted, recognise, policyFrom, name, wasInterrupted };
  const held = await context.worktrees.take(job.id, target.base, countSuccesses(earlier));
  let ending: Ending | undefined;
  try {
    ending = await new Attempt(context, run, held, assignment).make(target.base);
    return ending;
  } finally {
    const isKept = await held.release(ending?.commit !== undefined).catch(() => true);
    if (isKept) run.say(`The work is kept in ${held.worktree.path}`);
  }
}

function findObstacle({ remote, runner }: WorkerContext, thread: ForgeThread | undefined): string | undefined {
  const pull = thread?.pull_request;
  if (pull?.from_fork) return "This pull request's branch is in a fork, where Muster cannot push. It can review it.";
  if (pull?.head_branch === remote.baseBranch)
    return "This pull request comes from the base branch itself, which Muster does not push to for a pull request.";
  if (pull && !thread.author_trusted && runner.kind === "acp")
    return "This pull request's author is not trusted, and an acp runner cannot be kept from running its code. A claude, codex or gemini runner can work on it.";
  return undefined;
}
