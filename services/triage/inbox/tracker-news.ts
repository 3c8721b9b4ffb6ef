import { clipEnd } from "../../../libs/common/text/clip.js";
import { shellWord } from "../../../libs/common/text/shell-quote.js";
import type { Event } from "../../../libs/contracts/index.js";
import { describeOutage } from "../../../libs/domain/runs/provider-errors.js";
import { followRuns } from "../dispatches/runs.js";
import type { TriageStore } from "../store/triage-view.js";
import type { InboxSource, Notice } from "./follow.js";
import { followedIssues } from "./followed-issues.js";

const LONGEST_PROBLEM = 500;

/** All that triage makes of the tracker's events, in one reading of them. */
export function trackerNews(store: TriageStore): InboxSource {
  return {
    ...followedIssues,
    async read(events, repositoryId, trx) {
      await followRuns(store, events, repositoryId);
      const followed = await followedIssues.read(events, repositoryId, trx);
      const notices = [...followed, ...events.flatMap(stuckJob), ...events.flatMap(stoppedRunner)];
      return notices.sort((a, b) => a.event.position - b.event.position);
    },
  };
}

/** Its followers may all be agents, so the maintainers hear too. */
function stuckJob(event: Event): Notice[] {
  if (event.body?.$case !== "job_stuck") return [];
  const { job_id, issue_id, title, reason, run_id, summary: problem, log, subscribers } = event.body.value;
  const id = issue_id || job_id;
  const lastWords = problem.trim() && ` ${clipEnd(problem.trim().replace(/\s+/g, " "), LONGEST_PROBLEM)}`;
  const summary = `${reason}${lastWords} (\`muster retry ${shellWord(id)}\` sends it back.)`;
  const content = {
    kind: "job",
    title: `${id} is stuck${title && `: ${title}`}`,
    summary,
    issue_id,
    job_id,
    run_id,
    log,
  };
  return [{ event, accounts: subscribers, toMaintainers: true, content }];
}

function stoppedRunner(event: Event): Notice[] {
  const outage = event.body?.$case === "runner_stopped" ? event.body.value.outage : undefined;
  if (!outage) return [];
  const content = { kind: "runner", title: `The runner ${outage.runner} is stopped`, summary: describeOutage(outage) };
  // The worker's account may belong to the one person who can fix its key.
  return [{ event, accounts: event.actor?.account ? [event.actor.account] : [], toMaintainers: true, content }];
}
