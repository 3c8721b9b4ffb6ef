import type { EventBody } from "../../../libs/contracts/event-body.js";
import type { IssueUpdated } from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";

/** Repeats the tracker's rule: authors, assignees and commenters are subscribed until they unsubscribe. */
export function subscribersAfter(before: readonly string[], body: EventBody, account: string): readonly string[] {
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

/** Returns the summary of an inbox item for an issue's event, or undefined if the event needs no item. */
export function describeIssueEvent(body: EventBody, who: string, id: string): string | undefined {
  const saying = (text: string): string => (text.trim() ? `: ${quote(text)}` : ".");
  switch (body.$case) {
    case "issue_created":
      return body.value.fields?.assignee ? `${who} created ${id} for ${body.value.fields.assignee}.` : undefined;
    case "issue_updated":
      return `${who} changed the ${changedFields(body.value).join(", ")} of ${id}.`;
    case "issue_closed":
    case "issue_reopened":
    case "issue_deleted":
      return `${who} ${body.$case.slice("issue_".length)} ${id}${saying(body.value.reason)}`;
    case "issue_released":
      // Every run claims and releases its issue, which tells a subscriber nothing.
      return body.value.reason.trim() ? `${who} released ${id}${saying(body.value.reason)}` : undefined;
    case "comment_added":
      return `${who} commented on ${id}${saying(body.value.text)}`;
    case "lease_expired":
      return `The claim on ${id} expired.`;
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
