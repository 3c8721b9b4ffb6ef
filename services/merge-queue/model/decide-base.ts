import { clipStart } from "../../../libs/common/text/clip.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { TreeChecked } from "../../../libs/contracts/index.js";
import type { BaseState } from "../../../libs/domain/runs/merge-queue.js";
import type { QueueState } from "./queue.js";

/** The results of one check on one tree. Times are in milliseconds. */
export interface CheckRecord {
  /** The last result, and its time. */
  readonly passed: boolean;
  readonly checked_at: number;
  /** The tree has both failed and passed. */
  readonly flaky: boolean;
  /** Null unless the last result is the failure of a base. */
  readonly log: string | null;
}

export interface BaseQuestion {
  readonly run_id: string;
  readonly commit: string;
  readonly tree: string;
  readonly is_tip: boolean;
  /** A pass counts only if it is younger than this, unless this is 0. */
  readonly max_pass_age_ms?: number;
  /** The issue that was filed for the red branch is no longer open. */
  readonly isIssueClosed?: boolean;
}

/** A check also depends on the date, the network and the machine, so a result for a base does not hold for ever. */
const PASS_HOLDS_MS = 60 * 60_000;
const FAILURE_HOLDS_MS = 10 * 60_000;
/** For this long after a repair, a worker that names the failing tree as the tip is taken to have looked too early. */
const LATE_REPORT_MS = 60_000;
const MAX_LOG_LENGTH = 8_000;

export function evolveCheck(before: CheckRecord | undefined, checked: TreeChecked, time: number): CheckRecord {
  const { passed, is_base, log } = checked;
  const flaky = before !== undefined && (before.flaky || before.passed !== passed);
  return { passed, checked_at: time, flaky, log: is_base && !passed ? log : null };
}

export function decideCheck(before: CheckRecord | undefined, given: TreeChecked, now: number): EventBody[] {
  const { branch, run_id, job_id, tree, passed, is_base } = given;
  const log = is_base && !passed ? clipStart(given.log, MAX_LOG_LENGTH) : "";
  const checked: EventBody = { $case: "tree_checked", value: { ...given, log } };
  if (before?.flaky || !evolveCheck(before, given, now).flaky) return [checked];
  const flaky = { tree, run_id, job_id, found_at: new Date(now).toISOString() };
  return [checked, { $case: "flaky_check_found", value: { branch, flaky } }];
}

/** Answers whether a commit of the branch passes. Only an answer about the tip turns the branch red or green. */
export function decideBase(
  queue: QueueState,
  record: CheckRecord | undefined,
  { run_id, commit, tree, is_tip, max_pass_age_ms, isIssueClosed = false }: BaseQuestion,
  now: number,
): { state: BaseState; events: EventBody[] } {
  const { branch, red, repaired } = queue;
  const age = now - (record?.checked_at ?? 0);
  if (record?.passed && age < Math.min(max_pass_age_ms || PASS_HOLDS_MS, PASS_HOLDS_MS))
    return { state: "passed", events: is_tip ? recovery(queue, { commit, tree }, "") : [] };
  if (record && record.log !== null && age < FAILURE_HOLDS_MS && record.checked_at > queue.recheckAt) {
    const isLate = repaired?.tree === tree && now - repaired.at < LATE_REPORT_MS;
    const isNews = is_tip && !isLate && red?.commit !== commit;
    const value = { branch, commit, tree, needs_new_issue: isIssueClosed };
    return { state: "failed", events: isNews ? [{ $case: "base_failed", value }] : [] };
  }
  const checker = queue.baseChecks.find((check) => check.tree === tree);
  if (checker) return { state: checker.run_id === run_id ? "unknown" : "checking", events: [] };
  return { state: "unknown", events: [{ $case: "base_check_started", value: { branch, run_id, tree } }] };
}

/** The event for a tip that passes, if the branch was red. */
export function recovery(
  { branch, red }: QueueState,
  tip: Readonly<{ commit: string; tree: string }>,
  job_id: string,
): EventBody[] {
  return red ? [{ $case: "base_recovered", value: { branch, ...tip, issue_id: red.issue_id, job_id } }] : [];
}
