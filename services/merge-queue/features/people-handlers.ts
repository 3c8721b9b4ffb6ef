import { within } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import {
  MoveToFrontResponse,
  type Queue,
  type QueuedChange,
  RecheckBaseResponse,
  RemoveFromQueueResponse,
} from "../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { HELD_STEP } from "../../../libs/domain/runs/merge-queue.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { decideMove, decideRemoval } from "../model/decide-queue.js";
import type { QueueState } from "../model/queue.js";
import { turnsOf } from "../model/turns.js";
import { QueueView } from "../store/queue-view.js";
import { appendDepartures, type QueueContext, type QueueHandlers } from "./context.js";

const RECENT = 20;
const MAX_REASON_LENGTH = 1_000;
const MAX_RUNS = 500;

/** The calls by which people see and change the order. */
export function peopleHandlers({
  store,
  fleet,
}: QueueContext): QueueHandlers<"getQueue" | "moveToFront" | "removeFromQueue" | "recheckBase"> {
  const listHeldJobs = async (call: Call): Promise<string[]> => {
    const { runs } = await fleet.listRuns({ outcome: "running", limit: MAX_RUNS }, call);
    return runs.flatMap(({ step, job_id }) => (step === HELD_STEP ? job_id : [])).reverse();
  };

  return {
    async getQueue(_, call) {
      const view = new QueueView(store.db, call.repository.id);
      const queues = (await view.allQueues()).filter(({ changes, red }) => changes.length > 0 || red);
      const held = queues.some(({ red }) => red) ? await listHeldJobs(call) : [];
      return {
        queues: queues.map((queue) => toQueue(queue, held)),
        departures: await view.departures(RECENT),
        flaky: await view.flakyChecks(RECENT),
      };
    },

    moveToFront: ({ id }, call) =>
      store.command(call, MoveToFrontResponse, async ({ view, append }) => {
        const before = await requireQueued(view, id);
        await append(...decideMove(before.queue, before.change, call.actor.account));
        const { queue, change } = await requireQueued(view, id);
        return { change, index: queue.changes.indexOf(change) };
      }),

    removeFromQueue({ id, reason }, call) {
      const detail = within("reason", reason.trim(), MAX_REASON_LENGTH);
      return store.command(call, RemoveFromQueueResponse, async (session) => {
        const { queue, change } = await requireQueued(session.view, id);
        const leaving = { reason: "removed", detail, by: call.actor.account } as const;
        const events = decideRemoval(queue, change, leaving, session.now);
        // Without the stop, the job's next run would queue the change again. The tracker also checks the caller's rights.
        await fleet.stopJob({ id: change.job_id, reason: detail || "Taken out of the merge queue." }, call);
        await appendDepartures(session, call.repository.id, events);
        return { departure: (await session.view.departures(1))[0] };
      });
    },

    recheckBase: (_, call) =>
      store.command(call, RecheckBaseResponse, async ({ view, append }) => {
        const branches = (await view.allQueues()).flatMap(({ branch, red }) => (red ? branch : []));
        await append(...branches.map((branch): EventBody => ({ $case: "base_recheck_requested", value: { branch } })));
        return { branches };
      }),
  };
}

/** A candidate that is no longer on top of what is ahead says nothing about its change, and is left out. */
function toQueue(queue: QueueState, held_jobs: string[]): Queue {
  const { branch, depth, red } = queue;
  const turns = turnsOf(queue);
  const changes = queue.changes.map((change) =>
    turns.get(change.run_id)?.isCurrent ? change : { ...change, candidate: undefined },
  );
  return { branch, depth, changes, red: red && { ...red, held_jobs } };
}

async function requireQueued(view: QueueView, id: string): Promise<{ queue: QueueState; change: QueuedChange }> {
  for (const queue of await view.allQueues()) {
    const change = queue.changes.find(({ run_id, job_id }) => id === run_id || id === job_id);
    if (change) return { queue, change };
  }
  const advice = "`muster queue` numbers the changes that are, and `muster stop` ends any other run";
  throw new Refusal("not_found", `${quote(id)} is not in the queue: ${advice}.`, { id });
}
