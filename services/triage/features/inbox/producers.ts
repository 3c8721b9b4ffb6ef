import type { Event } from "../../../../libs/contracts/index.js";
import { LatestRows } from "../../../../libs/server/sql/row-cache.js";
import { RowLoader } from "../../../../libs/server/sql/row-loader.js";
import { describeIssueEvent, subscribersAfter } from "../../model/issue-events.js";
import { draftAlert, draftWaitingBranch, type ItemDraft, leavesBranch } from "../../model/item-drafts.js";
import { FOLLOWED_ISSUE_COLUMNS, type FollowedIssueRow, keyOf, type TriageDatabase } from "../../store/tables.js";
import type { TriageStore } from "../../store/triage-view.js";
import { followRuns } from "../dispatches/runs.js";
import type { InboxProducer } from "./follow.js";

export const reviewProducer: InboxProducer = { service: "review-gate", read: (events) => events.flatMap(draftAlert) };

export const queueProducer: InboxProducer = { service: "merge-queue", read: (events) => events.flatMap(draftAlert) };

/** Also updates the dispatches, so that triage reads the tracker's events only once. */
export function trackerProducer(store: TriageStore): InboxProducer {
  return {
    service: "tracker-projection",
    async read(events, repositoryId, trx) {
      await followRuns(store, events, repositoryId);
      const drafts = [...(await followIssues(events, repositoryId, trx)), ...events.flatMap(draftAlert)];
      return drafts.sort((a, b) => a.event.position - b.event.position);
    },
    async clear(repositoryId, trx) {
      await trx.deleteFrom("followed_issues").where("repository_id", "=", repositoryId).execute();
    },
  };
}

/** Drafts items that tell an issue's subscribers what others do to it. An import subscribes and notifies nobody. */
async function followIssues(
  events: readonly Event[],
  repository_id: string,
  trx: TriageDatabase,
): Promise<ItemDraft[]> {
  const table = { name: "followed_issues", columns: FOLLOWED_ISSUE_COLUMNS };
  const issues = new LatestRows<FollowedIssueRow>(new RowLoader(trx), table);
  const changes = events.flatMap((event) => {
    const { body } = event;
    return body && "issue_id" in body.value ? [{ event, body, issue_id: body.value.issue_id }] : [];
  });
  await issues.load(changes.map(({ issue_id }) => keyOf(repository_id, issue_id)));
  const drafts: ItemDraft[] = [];
  for (const { event, body, issue_id } of changes) {
    const [key, actor] = [keyOf(repository_id, issue_id), event.actor?.account ?? ""];
    const before = issues.loaded(key) ?? { key, repository_id, title: issue_id, subscribers: [] };
    const title = ("fields" in body.value ? body.value.fields?.title : undefined) ?? before.title;
    const accounts = subscribersAfter(before.subscribers, body, actor);
    if (title !== before.title || accounts !== before.subscribers)
      issues.put({ ...before, title, subscribers: accounts });
    if (body.$case === "run_finished" && issue_id && leavesBranch(body.value))
      drafts.push(draftWaitingBranch(event, body.value, { title, subscribers: accounts }));
    // The release that follows such a run only repeats its item.
    const last = drafts.at(-1);
    if (
      body.$case === "issue_released" &&
      last?.content.needs === "merge" &&
      last.event.position === event.position - 1
    )
      continue;
    const summary = describeIssueEvent(body, actor || "Muster", issue_id);
    if (summary) drafts.push({ event, accounts, except: actor, content: { kind: "issue", title, summary, issue_id } });
  }
  for (const write of issues.takeWrites()) await write.execute(trx);
  return drafts;
}
