import { shellWord } from "../../../libs/common/text/shell-quote.js";
import type { Event, JobStuck, RunFinished } from "../../../libs/contracts/index.js";
import { describeOutage } from "../../../libs/domain/runs/provider-errors.js";
import type { InboxNeed } from "../../../libs/domain/triage/states.js";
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

/** Drafts an item if the event reports stopped work. */
export function draftAlert(event: Event): ItemDraft[] {
  const { body, actor } = event;
  if (body?.$case === "job_stuck") {
    const draft = alert(event, body.value.subscribers, describeStuckJob(body.value));
    return [body.value.stuck_on === "stopped" ? { ...draft, except: actor?.account } : draft];
  }
  if (body?.$case === "run_finished" && body.value.limit === "daily") {
    const { issue_id, run_id, title, summary } = body.value;
    const texts = {
      title: `${issue_id || run_id} was stopped by the daily budget: ${title}`,
      summary: `${summary} Its work is kept, and then goes on by itself.`,
    };
    return [
      alert(event, [], { kind: "job", needs: "budget", ...texts, issue_id, run_id, subject: body.value.dispatch_id }),
    ];
  }
  if (body?.$case === "epic_finished") {
    const { issue_id, subscribers } = body.value;
    const title = `${issue_id} can be closed: ${body.value.title}`;
    const summary = `Its last child is closed. (\`muster close ${shellWord(issue_id)}\` closes it.)`;
    return [alert(event, subscribers, { kind: "job", needs: "close", title, summary, issue_id, job_id: issue_id })];
  }
  if (body?.$case === "review_stuck") {
    const { author, change: subject, gate, summary } = body.value;
    const title = `A change by ${author} is stuck at the gate ${gate}`;
    return [alert(event, [author], { kind: "review", needs: "review", title, summary, subject, place: gate })];
  }
  if (body?.$case === "base_issue_filed") {
    const { branch: subject, commit, issue_id, log } = body.value;
    const title = `The check fails on ${subject}`;
    const summary = `It fails at ${commit.slice(0, 12)} with no change on top, so finished work waits. ${issue_id} is filed for the repair. (If an outage caused it, \`muster queue recheck\` tries again.)`;
    return [alert(event, [], { kind: "base", needs: "repair", title, summary, subject, issue_id, log })];
  }
  if (body?.$case !== "runner_stopped" || !body.value.outage) return [];
  const { runner: subject, host: place } = body.value.outage;
  const [title, summary] = [`The runner ${subject} is stopped`, describeOutage(body.value.outage)];
  // The worker's account may belong to the only person who can fix the runner's key.
  const accounts = actor?.account ? [actor.account] : [];
  return [alert(event, accounts, { kind: "runner", needs: "resume", title, summary, subject, place })];
}

/** Whether a run has left a branch that no pull request tells anybody about. */
export function leavesBranch({ outcome, pull_request }: RunFinished): boolean {
  return outcome === "in_review" && !pull_request;
}

export function draftWaitingBranch(
  event: Event,
  { issue_id, run_id, branch }: RunFinished,
  issue: Readonly<{ title: string; subscribers: readonly string[] }>,
): ItemDraft {
  const title = `${issue_id} waits to be merged: ${issue.title}`;
  const summary = `Its change is on the branch \`${branch}\`. (Merge it, or ask for changes with \`muster rework ${run_id} TEXT\`.)`;
  const content = { title, summary, issue_id, job_id: issue_id, run_id };
  return alert(event, issue.subscribers, { kind: "job", needs: "merge", ...content });
}

/** Maintainers get an alert too, as the other accounts may be agents. */
function alert(event: Event, accounts: readonly string[], content: ItemContent): ItemDraft {
  return { event, accounts, toMaintainers: true, content: { ...content, cause_position: event.position } };
}

function describeStuckJob(stuck: JobStuck): ItemContent {
  const { job_id, issue_id, run_id, log } = stuck;
  const id = issue_id || job_id;
  const { needs, state, reason = stuck.reason, advice } = wordsFor(stuck, shellWord(id));
  const problem = stuck.summary.trim();
  const summary = [reason, problem, advice && `(${advice})`]
    .filter(Boolean)
    .join(problem.includes("\n") ? "\n\n" : " ");
  const title = `${id} ${state}${stuck.title && `: ${stuck.title}`}`;
  return { kind: "job", needs, title, summary, issue_id, job_id, run_id, log };
}

/** A command that replies to what a run said names that run, so that it cannot act on a later one. */
function wordsFor(
  { stuck_on, run_id }: JobStuck,
  id: string,
): { needs: InboxNeed; state: string; reason?: string; advice: string } {
  const retry = `\`muster retry ${id}\` sends it back.`;
  switch (stuck_on) {
    case "question":
      return {
        needs: "answer",
        state: "has a question",
        reason: "",
        advice: `\`muster answer ${run_id} TEXT\` answers it.`,
      };
    case "approval":
      // The worker's request names the commands.
      return { needs: "approval", state: "waits for approval", reason: "", advice: "" };
    case "plan":
      return {
        needs: "plan",
        state: "has a plan",
        reason: "",
        advice: `\`muster proposal ${id}\` shows it, for you to edit, approve or send back.`,
      };
    case "review":
      return { needs: "review", state: "is stuck", advice: `\`muster gate waive\` overrules a finding, and ${retry}` };
    case "budget": {
      const advice = `Its work is kept, and \`muster retry ${id} --grant DOLLARS\` lets it spend more.`;
      return { needs: "grant", state: "has reached a limit on cost", reason: "", advice };
    }
    case "stopped":
      return { needs: "retry", state: "was stopped", reason: "", advice: retry };
    default:
      return { needs: "retry", state: "is stuck", advice: retry };
  }
}
