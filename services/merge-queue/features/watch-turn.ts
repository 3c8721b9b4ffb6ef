import { setImmediate as nextTick } from "node:timers/promises";
import { durationArgument } from "../../../libs/contracts/duration.js";
import { runIdOf } from "../../../libs/domain/runs/run-id.js";
import { unavailable } from "../../../libs/server/bus/caller.js";
import { retryOnMessageUntil } from "../../../libs/server/bus/retry-on-message.js";
import { eventSubject } from "../../../libs/server/bus/subjects.js";
import { LEFT, type Turn, turnsOf } from "../model/turns.js";
import { QueueView } from "../store/queue-view.js";
import { type QueueContext, type QueueHandlers, readBranch } from "./context.js";

type Turns = ReadonlyMap<string, Turn>;

/** Returns a run's turn or, if its change is not in the queue, why it left. */
export async function turnOf(view: QueueView, turns: Turns, runId: string): Promise<Turn> {
  return turns.get(runId) ?? { ...LEFT, departure: (await view.departures(1, runId))[0] };
}

export function watchHandlers({ store, bus, closing }: QueueContext): QueueHandlers<"watchTurn"> {
  const pending = new Map<string, Promise<Turns>>();

  /** An event wakes every change of its queue, and they all share the next read. */
  const readTurns = (repositoryId: string, branch: string): Promise<Turns> => {
    const key = `${repositoryId} ${branch}`;
    const read = async (): Promise<Turns> => {
      await nextTick();
      pending.delete(key);
      return turnsOf(await new QueueView(store.db, repositoryId).queue(branch));
    };
    const turns = pending.get(key) ?? read();
    pending.set(key, turns);
    return turns;
  };

  return {
    async watchTurn({ lease, known_state, known_parent_tree, ...request }, { repository, signal }) {
      const [branch, waitMs] = [readBranch(request.branch), durationArgument("wait", request.wait) ?? 0];
      const wait = { subject: eventSubject(bus.service, repository.id, "*"), waitMs, signals: [signal, closing] };
      const view = new QueueView(store.db, repository.id);
      const turn = await retryOnMessageUntil(bus, wait, async (isLast) => {
        const now = await turnOf(view, await readTurns(repository.id, branch), runIdOf(lease));
        return isLast || now.state !== known_state || now.parent_tree !== known_parent_tree ? now : undefined;
      });
      if (!turn) throw unavailable(bus.service, "is shutting down");
      return { turn };
    },
  };
}
