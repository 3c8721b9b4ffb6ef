import { invalid } from "../../../libs/contracts/arguments.js";
import { ignoring, Refusal } from "../../../libs/contracts/refusal.js";
import { runIdOf } from "../../../libs/domain/runs/run-id.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { noticeSubject } from "../../../libs/server/bus/subjects.js";
import { readBatch, readProgress } from "../model/append.js";
import { readDiff } from "../model/diff.js";
import { acceptsWrites } from "../model/run-end.js";
import { saveDiff } from "../store/diffs.js";
import { appendBatch, openTranscript, type RunKey } from "../store/transcripts.js";
import type { RunsContext, RunsHandlers } from "./context.js";

/** The tracker is asked about a run this often, and not for every append. */
const RECHECK_MS = 60_000;

/** The calls that a worker makes with a run's lease. */
export function writeHandlers({ db, bus, fleet }: RunsContext): RunsHandlers<"appendTranscript" | "saveDiff"> {
  const wakeReaders = ({ runId }: RunKey): void => bus.connection.publish(noticeSubject(bus.service, runId));

  /** A run's id is a hash of its lease, so a lease that names a run of this repository is that run's. */
  const checkLease = async (key: RunKey, call: Call): Promise<void> => {
    const run = (await fleet.getRun({ id: key.runId }, call).catch(ignoring("not_found")))?.run;
    if (!run || !acceptsWrites(run, Date.now())) {
      throw new Refusal("lease_lost", "This lease belongs to no run that is running in this repository: send no more.");
    }
    await openTranscript(db, key, Date.now());
  };

  return {
    async appendTranscript(request, call) {
      const [key, now] = [keyOf(request.lease, call), Date.now()];
      const progress = request.progress && readProgress(request.progress, key.runId, now);
      const append = { batch: readBatch(request), progress, last: request.last, now, checkedSince: now - RECHECK_MS };
      if (!(await appendBatch(db, key, append))) {
        await checkLease(key, call);
        await appendBatch(db, key, append);
      }
      wakeReaders(key);
      return {};
    },

    async saveDiff({ lease, diff }, call) {
      const key = keyOf(lease, call);
      await checkLease(key, call);
      await saveDiff(db, readDiff(diff, key.runId, Date.now()));
      wakeReaders(key);
      return {};
    },
  };
}

function keyOf(lease: string, call: Call): RunKey {
  if (lease.trim() === "") throw invalid("lease", "is empty: pass the one that the run was started with");
  return { repositoryId: call.repository.id, runId: runIdOf(lease) };
}
