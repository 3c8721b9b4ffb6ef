import { clipEnd } from "../../../libs/common/text/clip.js";
import { shellWord } from "../../../libs/common/text/shell-quote.js";
import type { Event } from "../../../libs/contracts/index.js";
import { describeOutage } from "../../../libs/domain/runs/provider-errors.js";
import type { ItemContent } from "./decide-inbox.js";

/** An inbox item for another service's event. Only the accounts that can see the event's repository get the item. */
export interface ItemDraft {
  readonly event: Event;
  readonly accounts: readonly string[];
  /** True if the repository's maintainers get the item too. */
  readonly toMaintainers?: boolean;
  /** The account that caused the event, and so needs no item. */
  readonly except?: string;
  readonly content: ItemContent;
}

const MAX_PROBLEM_LENGTH = 500;

/** Drafts an item if the event reports stopped work. Maintainers get it too, as the other accounts may be agents. */
export function draftAlert(event: Event): ItemDraft[] {
  const { body, actor } = event;
  const alert = (accounts: string[], content: ItemContent): ItemDraft[] => [
    { event, accounts, toMaintainers: true, content },
  ];
  if (body?.$case === "job_stuck") {
    const { job_id, issue_id, reason, run_id, summary: problem, log, subscribers } = body.value;
    const id = issue_id || job_id;
    const title = `${id} is stuck${body.value.title && `: ${body.value.title}`}`;
    const detail = problem.trim() && ` ${clipEnd(problem.trim().replace(/\s+/g, " "), MAX_PROBLEM_LENGTH)}`;
    const summary = `${reason}${detail} (\`muster retry ${shellWord(id)}\` sends it back.)`;
    return alert(subscribers, { kind: "job", title, summary, issue_id, job_id, run_id, log });
  }
  if (body?.$case === "review_stuck") {
    const { author, gate, summary } = body.value;
    return alert([author], { kind: "review", title: `A change by ${author} is stuck at the gate ${gate}`, summary });
  }
  if (body?.$case !== "runner_stopped" || !body.value.outage) return [];
  const [title, summary] = [`The runner ${body.value.outage.runner} is stopped`, describeOutage(body.value.outage)];
  // The worker's account may belong to the only person who can fix the runner's key.
  return alert(actor?.account ? [actor.account] : [], { kind: "runner", title, summary });
}
