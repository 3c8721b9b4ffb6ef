import { invalidArgument } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import { type SubmitReplyRequest, Verdict } from "../../../libs/contracts/index.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { GRADES } from "../../../libs/domain/verdicts/gate-state.js";
import type { Change } from "./change.js";
import { finishRound } from "./decide-round.js";
import { joinAnswers, unmetFindings } from "./replies/criteria.js";
import { readReview } from "./replies/findings.js";
import { readJudgement } from "./replies/judgement.js";
import type { TaskProgress } from "./task.js";

type Reply = Pick<SubmitReplyRequest, "text" | "session" | "model">;

interface ReplyDecision {
  readonly outcome: "read" | "ask_again" | "unreadable";
  readonly problem: string;
  readonly events: EventBody[];
  /** The task's progress after this reply, or undefined if the task is finished. */
  readonly next: TaskProgress | undefined;
}

const MAX_REPLY_BYTES = 1024 * 1024;
const MAX_NAME_LENGTH = 200;

export function checkReply({ text, session, model }: Reply): void {
  if (Buffer.byteLength(text) > MAX_REPLY_BYTES) {
    throw new Refusal("too_large", "The reviewer's reply is over 1 MiB: check what the runner prints.");
  }
  if (session.length > MAX_NAME_LENGTH || model.length > MAX_NAME_LENGTH) {
    const message = `The session or the model is over ${MAX_NAME_LENGTH} characters: have the runner give short names.`;
    throw invalidArgument("session", message);
  }
}

export function decideReply(
  repository: string,
  change: Change | undefined,
  progress: TaskProgress,
  reply: Reply,
): ReplyDecision {
  // The model's name becomes a field of a trailer, so any character that could start another field is replaced.
  const model = reply.model.trim().replace(/[^\w.:/@+-]+/g, "_") || "unknown";

  if (progress.kind === "judge") {
    const judgement = readJudgement(reply.text);
    if ("problem" in judgement) return unreadable(progress, reply, judgement.problem);
    const value = { change: progress.change, intent: progress.intent, ...judgement, judge: model };
    return read([{ $case: "intent_judged", value }]);
  }

  const { draft, parts, maxRounds } = progress;
  const paths = draft.files.map(({ path }) => path);
  const review = readReview(reply.text, draft.advisory, paths, draft.acceptance?.criteria.length);
  if ("problem" in review) return unreadable(progress, reply, review.problem);
  const reviews = [...progress.reviews, review];
  if (reviews.length < parts.length) return read([], { ...progress, reviews, session: "", problem: "" });

  const criteria = joinAnswers(
    draft.acceptance?.criteria ?? [],
    reviews.flatMap(({ answers = [] }) => answers),
  );
  const unmet = unmetFindings(criteria, draft.advisory, progress.waivedCriteria ?? []);
  const all = [...unmet, ...reviews.flatMap(({ findings }) => findings)];
  const worstFirst = GRADES.flatMap((grade) => all.filter((finding) => finding.grade === grade));
  // An older version may have stored the draft, without the fields that were added since.
  const verdict = Verdict.fromPartial({
    ...draft,
    acceptance: draft.acceptance && { ...draft.acceptance, criteria },
    reviewer: model,
    // A split diff's session is not kept for the next round, because no conversation saw the whole change.
    session: parts.length === 1 ? reply.session : "",
    findings: worstFirst.map((finding, index) => ({ ...finding, number: index + 1 })),
    notes: reviews.flatMap(({ notes }) => notes || []).join("\n\n"),
  });
  return read(finishRound(repository, change, verdict, maxRounds));
}

function read(events: EventBody[], next?: TaskProgress): ReplyDecision {
  return { outcome: "read", problem: "", events, next };
}

/** The model is asked once more. After a second unreadable reply, the next request starts a new conversation. */
function unreadable(progress: TaskProgress, { session }: Reply, problem: string): ReplyDecision {
  if (progress.problem)
    return { outcome: "unreadable", problem, events: [], next: { ...progress, session: "", problem: "" } };
  return { outcome: "ask_again", problem, events: [], next: { ...progress, session, problem } };
}
