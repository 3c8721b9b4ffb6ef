import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import {
  type ChangedFile,
  type GateDefinition,
  type GetVerdictRequest,
  ReviewedChange,
  Role,
  type Verdict,
} from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { firstName } from "../../../libs/domain/access/repository-names.js";
import { runIdOf } from "../../../libs/domain/runs/run-id.js";
import { type Binding, bind, bindToTask } from "../../../libs/domain/verdicts/digest.js";
import type { Attestation } from "../../../libs/domain/verdicts/trailer.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { type Change, gateHistory } from "./change.js";
import { checkFiles, readGate } from "./gate.js";
import type { IssueTask } from "./issue-task.js";

/** One version of a change, submitted to one gate. */
export interface Submission extends Binding {
  readonly repository: string;
  /** The name in the repository's key, which a rename does not change. */
  readonly signedAs: string;
  readonly account: string;
  readonly mayReview: boolean;
  readonly origin: ReviewedChange;
  readonly gate: GateDefinition;
  readonly files: ChangedFile[];
  /** The issue to review against. If it is set, `digest` covers it too. */
  readonly task: IssueTask | undefined;
  /** The digest of the gate and the files alone. */
  readonly contentDigest: string;
  /** If a worker calls: the id of its run, and then those of its earlier runs of the job. */
  readonly runs: readonly string[];
  /** If a person has sent the job back, the ids of its runs since then. */
  readonly runsSinceRetry: readonly string[];
}

/** A submission, together with what is stored about its change and its digest. */
export interface SubmissionState extends Submission {
  readonly author: string;
  /** The kind of verdict that this caller can give. */
  readonly attestation: Attestation;
  readonly changeName: string;
  /** Undefined if this submission starts a new change. */
  readonly change: Change | undefined;
  /** The verdict on this digest, if one exists whose attestation is enough for this caller and gate. */
  readonly verdict: Verdict | undefined;
  /** The verdict of the change's last round at this gate. */
  readonly lastVerdict: Verdict | undefined;
}

export type SubmissionRequest = Pick<GetVerdictRequest, "change" | "gate" | "files" | "run">;

/** Generated names have a colon or a space, so a given name cannot equal a branch's or an independent review's. */
const PLAIN_NAME = /^[^\s:\p{Cc}]{0,250}$/u;

export function readSubmission({ change, gate: given, files, run }: SubmissionRequest, call: Call): Submission {
  const gate = readGate(given);
  checkFiles(files);
  const origin = change ?? ReviewedChange.fromPartial({});
  for (const [field, value] of Object.entries(origin)) {
    if (field === "issue_id" || PLAIN_NAME.test(value)) continue;
    const message = `The change's ${field} is not a name: use up to 250 characters, and no space or colon.`;
    throw invalidArgument(`change.${field}`, message);
  }
  const { account } = call.actor;
  const mayReview = call.repository.role >= Role.ROLE_REVIEW;
  if (!mayReview && origin.author && origin.author.toLowerCase() !== account.toLowerCase()) {
    const message =
      "Reviewing another account's change needs the role review: ask a maintainer for it, or name no author.";
    throw new Refusal("permission_denied", message);
  }
  const binding = bind(gate, files);
  const runs = run?.lease ? [runIdOf(run.lease), ...run.earlier_runs] : [];
  const caller = {
    repository: call.repository.full_name,
    signedAs: firstName(call.repository),
    account,
    mayReview,
    runs,
    runsSinceRetry: run?.runs_since_retry ?? [],
  };
  return { ...caller, origin, gate, files, ...binding, contentDigest: binding.digest, task: undefined };
}

export function withTask(submission: Submission, task: IssueTask): Submission {
  return { ...submission, task, digest: bindToTask(submission.contentDigest, task.hash) };
}

/**
 * Whether the caller can rely on a verdict. An agent can file a verdict for its own work with any token that it gets
 * hold of, so a worker relies only on its own runs' reviewers, and on independent ones of another account.
 */
export function isTrusted({ runs, author }: Pick<SubmissionState, "runs" | "author">, verdict: Verdict): boolean {
  const isIndependent = verdict.attestation === "independent" && verdict.account.toLowerCase() !== author.toLowerCase();
  return runs.length === 0 || runs.includes(verdict.run_id) || isIndependent;
}

/** Returns the events that record a submission, or none if it has been recorded already. */
export function decideSubmission({
  changeName,
  change,
  author,
  gate,
  digest,
  origin,
  verdict,
}: SubmissionState): EventBody[] {
  const { base, tree } = origin;
  const history = gateHistory(change, gate.name);
  const reviewed = verdict !== undefined && (verdict.unreviewed_fix?.reviewed_digest ?? digest) === digest;
  const isKnown = history.digest === digest && history.tree === tree && change?.base === base && change.tree === tree;
  if (isKnown && (!reviewed || history.reviewedDigest === digest)) return [];
  const opened: EventBody[] = change ? [] : [{ $case: "change_opened", value: { change: changeName, author } }];
  const value = { change: changeName, gate: gate.name, digest, author, base, tree, reviewed };
  return [...opened, { $case: "change_submitted", value }];
}
