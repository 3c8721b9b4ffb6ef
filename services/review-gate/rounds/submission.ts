import type { EventBody } from "../../../libs/contracts/event-body.js";
import {
  type ChangedFile,
  type GateDefinition,
  ReviewedChange,
  Role,
  type Verdict,
} from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { type Binding, bind } from "../../../libs/domain/verdicts/digest.js";
import type { Attestation } from "../../../libs/domain/verdicts/trailer.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { checkFiles, invalid, readGate } from "../gate.js";
import type { ReviewView } from "../review-view.js";
import { stateOf } from "../verdicts/verdict.js";
import { type Change, standingWith } from "./change.js";

/** One version of a change, as a caller puts it before one gate. */
export interface Submission extends Binding {
  readonly repository: string;
  readonly account: string;
  readonly mayReview: boolean;
  readonly origin: ReviewedChange;
  readonly gate: GateDefinition;
  readonly files: ChangedFile[];
}

/** A submission with all that the record says of it. */
export interface Case extends Submission {
  readonly author: string;
  /** The kind of verdict that this caller can give. */
  readonly attestation: Attestation;
  readonly changeName: string;
  /** Undefined if this submission opens it. */
  readonly change: Change | undefined;
  /** The verdict on this digest, if there is one of a kind that will do. */
  readonly verdict: Verdict | undefined;
  /** The verdict of the change's last round at this gate. */
  readonly lastVerdict: Verdict | undefined;
}

type SubmissionRequest = Readonly<{
  change?: ReviewedChange | undefined;
  gate?: GateDefinition | undefined;
  files: ChangedFile[];
}>;

/** Without a space or a colon, no name can pose as a branch's change or as an independent review. */
const PLAIN_NAME = /^[^\s:\p{Cc}]{0,250}$/u;

export function readSubmission({ change, gate: given, files }: SubmissionRequest, call: Call): Submission {
  const gate = readGate(given);
  checkFiles(files);
  const origin = change ?? ReviewedChange.fromPartial({});
  for (const [field, value] of Object.entries(origin)) {
    if (PLAIN_NAME.test(value)) continue;
    throw invalid(
      `change.${field}`,
      `The change's ${field} is not a name: use up to 250 characters, and no space or colon.`,
    );
  }
  const { account } = call.actor;
  const mayReview = call.repository.role >= Role.ROLE_REVIEW;
  if (!mayReview && origin.author && origin.author.toLowerCase() !== account.toLowerCase()) {
    const message =
      "Reviewing another account's change takes the role review: ask a maintainer for it, or name no author.";
    throw new Refusal("permission_denied", message);
  }
  return { repository: call.repository.full_name, account, mayReview, origin, gate, files, ...bind(gate, files) };
}

export async function loadCase(view: ReviewView, submission: Submission): Promise<Case> {
  const { account, origin, gate, digest } = submission;
  const verdicts = await view.verdicts(digest);
  const author = await findAuthor(view, submission, verdicts);
  const attestation = author === account ? "self-attested" : "independent";
  // An independent review keeps rounds of its own, so that nothing that the author's client said reaches it.
  const changeName = `${origin.name || `${author}:${origin.branch}`}${author === account ? "" : " (independent)"}`;
  const known = await view.change(changeName);
  const change = known && (known.base === origin.base || (await hasOpenFindings(view, known))) ? known : undefined;
  const willDo = (verdict: Verdict): boolean =>
    verdict.attestation === "independent" || (attestation === "self-attested" && !gate.independent);
  const last = await view.verdicts(standingWith(change, gate.name).reviewedDigest);
  return {
    ...submission,
    author,
    attestation,
    changeName,
    change,
    verdict: verdicts.find(willDo),
    lastVerdict: last.find(willDo),
  };
}

/** The events that put a submission on the record, unless it is there. */
export function recordSubmission({ changeName, change, author, gate, digest, origin, verdict }: Case): EventBody[] {
  const { base, tree } = origin;
  const standing = standingWith(change, gate.name);
  const reviewed = verdict !== undefined && (verdict.unreviewed_fix?.reviewed_digest ?? digest) === digest;
  const isKnown = standing.digest === digest && standing.tree === tree && change?.base === base && change.tree === tree;
  if (isKnown && (!reviewed || standing.reviewedDigest === digest)) return [];
  const opened: EventBody[] = change ? [] : [{ $case: "change_opened", value: { change: changeName, author } }];
  const value = { change: changeName, gate: gate.name, digest, author, base, tree, reviewed };
  return [...opened, { $case: "change_submitted", value }];
}

async function findAuthor(view: ReviewView, submission: Submission, verdicts: readonly Verdict[]): Promise<string> {
  const { account, mayReview, origin, digest } = submission;
  const attestedItself = verdicts.some(
    (verdict) => verdict.attestation === "self-attested" && verdict.account === account,
  );
  if (!mayReview || attestedItself) return account;
  const author =
    origin.author || (origin.name && (await view.change(origin.name))?.author) || (await view.firstAuthor(digest));
  return author && author.toLowerCase() !== account.toLowerCase() ? author : account;
}

/** The server sees no commits. A base that moves after a pass is taken for one, and any other move for a rebase. */
async function hasOpenFindings(view: ReviewView, change: Change): Promise<boolean> {
  for (const { digest, reviewedDigest } of change.gates.filter(({ tree }) => tree === change.tree)) {
    const verdict = (await view.verdicts(digest))[0] ?? (await view.verdicts(reviewedDigest))[0];
    if (verdict && stateOf(verdict) !== "passed") return true;
  }
  return false;
}
