/** Plays workers whose changes go through the merge queue. */
import { objectId } from "../support/review.js";
import type { Call } from "./shop.js";

export const TIP = objectId("tip");
export const BROKEN = objectId("broken");

/** Starts a run on the issue whose title contains `q`, and puts its change into the queue of `main`. */
export async function enqueue(call: Call, q: string) {
  const { run, lease } = await call("FleetService/StartRun", { filter: { q }, takes: ["issue"], ttl: "1h" });
  const queue = (method: string, request: object) =>
    call(`MergeQueueService/${method}`, { lease: lease.id, branch: "main", ...request });
  const wait = (step: string) =>
    call("FleetService/ReportRun", { lease: lease.id, report: { step, place: "given_up" } });
  await queue("JoinQueue", { checked: true });
  await wait("queue");
  const tree = objectId(q);
  return {
    id: run.job_id as string,
    tree,
    /** Reports its candidate, on top of another change or else on the tip. */
    report(state: string, on = { id: "", tree: objectId("tree of the tip") }) {
      const candidate = { state, tree, parent_tree: on.tree, on_job: on.id, base_commit: TIP };
      return queue("ReportCandidate", { candidate, pack: Buffer.from("objects").toString("base64") });
    },
    leave: (reason: string, more = {}) => queue("LeaveQueue", { reason, ...more }),
    async flake() {
      for (const passed of [false, true]) await queue("RecordCheck", { tree, command: "check", passed });
    },
    /** Finds that the branch fails by itself, and is held. Returns the id of the issue that is filed. */
    async findBaseFailing(): Promise<string> {
      const base = { tree: objectId("broken tree"), command: "check" };
      await queue("LeaveQueue", { reason: "returned" });
      await queue("RecordCheck", { ...base, passed: false, is_base: true, log: "expected 3 tries, got 1" });
      await wait("held");
      return (await queue("JudgeBase", { ...base, commit: BROKEN, is_tip: true })).issue_id;
    },
  };
}
