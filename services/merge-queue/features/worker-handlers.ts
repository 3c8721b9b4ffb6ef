import { commitArgument, oneOf, within } from "../../../libs/contracts/arguments.js";
import {
  Candidate,
  JoinQueueResponse,
  LeaveQueueResponse,
  ReportCandidateResponse,
} from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { CANDIDATE_STATES, MAX_PACK_BYTES, WORKER_REASONS } from "../../../libs/domain/runs/merge-queue.js";
import { runIdOf } from "../../../libs/domain/runs/run-id.js";
import { changeOf, decideCandidate, decideJoin, decideLeave, decideRunsEnded } from "../model/decide-queue.js";
import { LEFT, turnsOf } from "../model/turns.js";
import { findPack, savePack } from "../store/packs.js";
import { QueueView } from "../store/queue-view.js";
import { appendDepartures, type QueueContext, type QueueHandlers, readBranch, requireLiveRun } from "./context.js";
import { turnOf } from "./watch-turn.js";

const MAX_ID_LENGTH = 1_000;

/** The calls by which a worker takes its change through the queue. */
export function workerHandlers(
  context: QueueContext,
): QueueHandlers<"joinQueue" | "reportCandidate" | "getCandidatePack" | "leaveQueue"> {
  const { store } = context;
  return {
    async joinQueue({ lease, checked, ...request }, call) {
      const branch = readBranch(request.branch);
      const { run, impact } = await requireLiveRun(context, lease, call);
      const joining = { run_id: run.id, job_id: run.job_id, title: run.title, impact, checked };
      return store.command(call, JoinQueueResponse, async (session) => {
        const { view, append, now } = session;
        // A job has one run at a time, so any other of this job has ended.
        const before = await view.queue(branch);
        const earlier = before.changes.filter(({ job_id, run_id }) => job_id === run.job_id && run_id !== run.id);
        const ended = new Set(earlier.map(({ run_id }) => run_id));
        await appendDepartures(session, call.repository.id, decideRunsEnded(before, ended, now));
        await append(...decideJoin(await view.queue(branch), joining, now));
        return { turn: turnsOf(await view.queue(branch)).get(run.id) ?? LEFT };
      });
    },

    async reportCandidate({ lease, pack, ...request }, call) {
      const [branch, candidate, run_id] = [
        readBranch(request.branch),
        readCandidate(request.candidate),
        runIdOf(lease),
      ];
      if (pack.length > MAX_PACK_BYTES)
        throw new Refusal("too_large", `The pack is over ${MAX_PACK_BYTES / 2 ** 20} MiB: report without it.`);
      const isBlocked = candidate.state === "landing" && (await requireLiveRun(context, lease, call)).blocked;
      return store.command(call, ReportCandidateResponse, async (session) => {
        const { trx, view, append, now } = session;
        if (isBlocked) {
          const events = decideLeave(await view.queue(branch), run_id, { reason: "blocked" }, now);
          await appendDepartures(session, call.repository.id, events);
        }
        const queue = await view.queue(branch);
        await append(...decideCandidate(queue, run_id, candidate, pack.length > 0));
        if (pack.length > 0 && changeOf(queue, run_id)) {
          const { tree, base_commit } = candidate;
          await savePack(trx, {
            repository_id: call.repository.id,
            run_id,
            tree,
            base_commit,
            pack: Buffer.from(pack),
          });
        }
        return { turn: await turnOf(view, turnsOf(await view.queue(branch)), run_id) };
      });
    },

    async getCandidatePack({ lease, branch, run_id, tree }, { repository }) {
      const queue = await new QueueView(store.db, repository.id).queue(readBranch(branch));
      const found =
        changeOf(queue, runIdOf(lease)) && (await findPack(store.db, { repository_id: repository.id, run_id, tree }));
      return found ?? { pack: Buffer.alloc(0), base_commit: "" };
    },

    leaveQueue({ lease, detail, ...request }, call) {
      const [branch, reason] = [readBranch(request.branch), oneOf("reason", request.reason, WORKER_REASONS)];
      const leaving = { reason, detail, commit: reason === "landed" ? commitArgument("commit", request.commit) : "" };
      return store.command(call, LeaveQueueResponse, async (session) => {
        const events = decideLeave(await session.view.queue(branch), runIdOf(lease), leaving, session.now);
        await appendDepartures(session, call.repository.id, events);
        return {};
      });
    },
  };
}

function readCandidate(given: Candidate | undefined): Candidate {
  const { tree, parent_tree, base_commit, on_job, ...rest } = Candidate.fromPartial(given ?? {});
  const state = oneOf("candidate.state", rest.state, CANDIDATE_STATES);
  return {
    state,
    parent_tree: commitArgument("candidate.parent_tree", parent_tree),
    tree: state === "conflict" ? "" : commitArgument("candidate.tree", tree),
    on_job: within("candidate.on_job", on_job, MAX_ID_LENGTH),
    base_commit: commitArgument("candidate.base_commit", base_commit),
    shared: false,
  };
}
