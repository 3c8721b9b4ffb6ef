import type { Verdict } from "../../../libs/contracts/index.js";
import { type Change, gateHistory } from "../model/change.js";
import { isTrusted, type Submission, type SubmissionState } from "../model/submission.js";
import { stateOf } from "../model/verdict.js";
import type { ReviewView } from "./review-view.js";

/**
 * A commit hook names no issue. So a submission with none gets the newest verdict on the same files against an issue,
 * if there is one.
 */
export async function loadSubmission(view: ReviewView, submission: Submission): Promise<SubmissionState> {
  const digest = submission.gate.acceptance && !submission.task && (await view.newestTaskDigest(submission.digest));
  const found = digest ? await loadExact(view, { ...submission, digest }) : undefined;
  return found?.verdict ? found : loadExact(view, submission);
}

async function loadExact(view: ReviewView, submission: Submission): Promise<SubmissionState> {
  const { account, origin, gate, digest } = submission;
  const verdicts = await view.verdicts(digest);
  const author = await findAuthor(view, submission, verdicts);
  const attestation = author === account ? "self-attested" : "independent";
  // An independent review has its own rounds, so that nothing from the author's client can influence it.
  const changeName = `${origin.name || `${author}:${origin.branch}`}${author === account ? "" : " (independent)"}`;
  const known = await view.change(changeName);
  const change = known && (known.base === origin.base || (await hasOpenFindings(view, known))) ? known : undefined;
  // A verdict that holds a change back counts whoever filed it, so that nobody can ask again for a better one.
  const isEnough = (verdict: Verdict): boolean =>
    (verdict.attestation === "independent" || (attestation === "self-attested" && !gate.independent)) &&
    (stateOf(verdict) !== "passed" || isTrusted({ ...submission, author }, verdict));
  const last = await view.verdicts(gateHistory(change, gate.name).reviewedDigest);
  const [verdict, lastVerdict] = [verdicts.find(isEnough), last.find(isEnough)];
  return { ...submission, author, attestation, changeName, change, verdict, lastVerdict };
}

async function findAuthor(view: ReviewView, submission: Submission, verdicts: readonly Verdict[]): Promise<string> {
  const { account, mayReview, origin, digest } = submission;
  const attestedItself = verdicts.some((own) => own.attestation === "self-attested" && own.account === account);
  if (!mayReview || attestedItself) return account;
  const author =
    origin.author || (origin.name && (await view.change(origin.name))?.author) || (await view.firstAuthor(digest));
  return author && author.toLowerCase() !== account.toLowerCase() ? author : account;
}

/**
 * Tells a rebase from a new change on the same branch, as the server sees no commits. If the base moves while findings
 * are open, the change was rebased. If the base moves after a pass, the change was committed.
 */
async function hasOpenFindings(view: ReviewView, change: Change): Promise<boolean> {
  for (const { digest, reviewedDigest } of change.gates.filter(({ tree }) => tree === change.tree)) {
    const verdict = (await view.verdicts(digest))[0] ?? (await view.verdicts(reviewedDigest))[0];
    if (verdict && stateOf(verdict) !== "passed") return true;
  }
  return false;
}
