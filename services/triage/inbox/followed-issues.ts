import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { IssueUpdated } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { LatestRows } from "../../../libs/server/sql/row-cache.js";
import { RowLoader } from "../../../libs/server/sql/row-loader.js";
import { COLUMNS, type FollowedIssueRow, keyOf } from "../store/tables.js";
import type { InboxSource, Notice } from "./follow.js";

/** Tells an issue's subscribers what others do to it. An import subscribes nobody and tells nobody. */
export const followedIssues: InboxSource = {
  service: "tracker-projection",

  async read(events, repository_id, trx) {
    const issues = new LatestRows<FollowedIssueRow>(new RowLoader(trx), {
      name: "followed_issues",
      columns: COLUMNS.followed_issues,
    });
    const changes = events.flatMap((event) => {
      const { body } = event;
      return body && "issue_id" in body.value ? [{ event, body, issue_id: body.value.issue_id }] : [];
    });
    await issues.load(changes.map(({ issue_id }) => keyOf(repository_id, issue_id)));
    const notices: Notice[] = [];
    for (const { event, body, issue_id } of changes) {
      const [key, account] = [keyOf(repository_id, issue_id), event.actor?.account ?? ""];
      const before = (await issues.get(key)) ?? { key, repository_id, title: issue_id, subscribers: [] };
      const title = ("fields" in body.value ? body.value.fields?.title : undefined) ?? before.title;
      const subscribers = subscribersAfter(before.subscribers, body, account);
      if (title !== before.title || subscribers !== before.subscribers) issues.put({ ...before, title, subscribers });
      const summary = describe(body, account || "Muster", issue_id);
      if (summary)
        notices.push({
          event,
          accounts: subscribers,
          except: account,
          content: { kind: "issue", title, summary, issue_id },
        });
    }
    for (const write of issues.takeWrites()) await write.execute(trx);
    return notices;
  },

  async clear(repositoryId, trx) {
    await trx.deleteFrom("followed_issues").where("repository_id", "=", repositoryId).execute();
  },
};

/** The tracker's rule: authors, assignees and commenters are subscribed, until they unsubscribe. */
function subscribersAfter(before: readonly string[], body: EventBody, account: string): readonly string[] {
  const plus = (...names: (string | undefined)[]): string[] => [
    ...new Set([...before, ...names.flatMap((name) => name || [])]),
  ];
  switch (body.$case) {
    case "issue_created":
      return plus(account, body.value.fields?.assignee);
    case "issue_updated":
      return plus(body.value.fields?.assignee);
    case "issue_claimed":
      return plus(body.value.assignee);
    case "comment_added":
      return plus(account);
    case "issue_subscribed":
      return plus(body.value.account);
    case "issue_unsubscribed":
      return before.filter((name) => name !== body.value.account);
    default:
      return before;
  }
}

/** Undefined for an event that is not worth an item. */
function describe(body: EventBody, who: string, id: string): string | undefined {
  const saying = (text: string): string => (text.trim() ? `: ${quote(text)}` : ".");
  switch (body.$case) {
    case "issue_created":
      return body.value.fields?.assignee ? `${who} created ${id} for ${body.value.fields.assignee}.` : undefined;
    case "issue_updated":
      return `${who} changed the ${changedFields(body.value).join(", ")} of ${id}.`;
    case "issue_closed":
      return `${who} closed ${id}${saying(body.value.reason)}`;
    case "issue_reopened":
      return `${who} reopened ${id}${saying(body.value.reason)}`;
    case "issue_deleted":
      return `${who} deleted ${id}${saying(body.value.reason)}`;
    case "comment_added":
      return `${who} commented on ${id}${saying(body.value.text)}`;
    case "issue_claimed":
      return `${who} claimed ${id}.`;
    case "issue_released":
      return `${who} released ${id}${saying(body.value.reason)}`;
    case "lease_expired":
      return `The claim on ${id} ran out.`;
    default:
      return undefined;
  }
}

function changedFields({ fields, added_labels, removed_labels }: IssueUpdated): string[] {
  const named = Object.entries(fields ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : name.replaceAll("_", " "),
  );
  return added_labels.length + removed_labels.length > 0 ? [...named, "labels"] : named;
}
