import type { EventBody } from "../../libs/contracts/event-body.js";
import { decideCandidate, decideJoin, decideLeave } from "../../services/merge-queue/model/decide-queue.js";
import { emptyQueue, evolveQueue, type QueueState } from "../../services/merge-queue/model/queue.js";
import { turnsOf } from "../../services/merge-queue/model/turns.js";

export const NOW = Date.parse("2030-01-01T00:00:00Z");

type Step = (queue: QueueState) => EventBody[];

export function after(queue: QueueState, ...steps: Step[]): QueueState {
  return steps.reduce((state, step) => step(state).reduce((next, body) => evolveQueue(next, body, NOW), state), queue);
}

/** The queue that these decisions make. A change's name is the id of its run and of its job. */
export const given = (...steps: Step[]) => after(emptyQueue("main"), ...steps);

export const joins =
  (name: string, more = {}): Step =>
  (queue) =>
    decideJoin(queue, { run_id: name, job_id: name, title: name, impact: 2, checked: true, ...more }, NOW);

/** The change is put where its turn says. A tree's name lists what is in it, such as `tip+a+b`. */
export const reports =
  (name: string, state = "checking", hasPack = true): Step =>
  (queue) => {
    const { state: turn, parent_tree, parent_job_id: on_job } = turnsOf(queue).get(name);
    const parent = turn === "stacked" ? parent_tree : queue.tipTree || "tip";
    const candidate = { state, parent_tree: parent, tree: `${parent}+${name}`, on_job, base_commit: "", shared: false };
    return decideCandidate(queue, name, candidate, hasPack);
  };

export const leaves =
  (name: string, reason): Step =>
  (queue) =>
    decideLeave(queue, name, { reason }, NOW);

export const stacked = (...names: string[]) => names.flatMap((name) => [joins(name), reports(name)]);

export const order = ({ changes }: QueueState) => changes.map(({ run_id }) => run_id).join(" ");

export const turns = (queue: QueueState) =>
  [...turnsOf(queue)].map(([name, { state, parent_tree }]) => `${name} ${state} ${parent_tree}`.trim());
