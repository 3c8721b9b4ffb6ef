import type { Event, IssueFields } from "../../../libs/contracts/index.js";
import { withoutBoilerplate } from "../drafting/description.js";
import type { IssueTerms } from "./scoring.js";
import { termsOf } from "./terms.js";

/** What the index knows of an issue. */
export interface IndexedIssue {
  readonly number: number;
  readonly id: string;
  readonly title: string;
  readonly status: string;
  readonly createdAt: number;
  readonly deleted: boolean;
  readonly terms: IssueTerms;
}

/** The fields of an issue that one event changes. An absent field is unchanged. */
export interface IssueChange extends Pick<IssueFields, "title" | "description" | "status"> {
  readonly id: string;
  readonly time: number;
  readonly createdAt?: number | undefined;
  readonly deleted?: boolean | undefined;
}

/** Returns undefined for an event that changes no indexed field. */
export function changeOf({ body, time }: Event): IssueChange | undefined {
  if (!body || !("issue_id" in body.value)) return undefined;
  const [id, at] = [body.value.issue_id, time?.getTime() ?? 0];
  const change = (
    { title, description, status }: IssueFields = {},
    deleted?: boolean,
    createdAt?: number,
  ): IssueChange => ({ id, time: at, title, description, status, deleted, createdAt });
  switch (body.$case) {
    case "issue_created":
      return change(body.value.fields, false);
    case "issue_updated":
      return change(body.value.fields);
    case "issue_imported":
    case "issue_synced": {
      const { created_at = "", deleted } = body.value.imported_fields ?? {};
      // The date is capped, because one in the future would make every other issue look old permanently.
      const createdAt = Math.min(Date.parse(created_at), at);
      return change(body.value.fields, deleted, Number.isNaN(createdAt) ? undefined : createdAt);
    }
    case "issue_closed":
      return change({ status: body.value.status || "closed" });
    case "issue_claimed":
      return change({ status: "in_progress" });
    case "issue_released":
      return change({ status: body.value.status || "open" });
    case "issue_reopened":
    case "lease_expired":
      return change({ status: "open" });
    case "issue_deleted":
      return change({}, true);
    default:
      return undefined;
  }
}

/** Returns an issue as it is before its first event. */
export function blankIssue(number: number, { id, time }: IssueChange): IndexedIssue {
  return { number, id, title: "", status: "open", createdAt: time, deleted: false, terms: { title: [], body: [] } };
}

export function evolve(issue: IndexedIssue, change: IssueChange): IndexedIssue {
  const { title, description } = change;
  return {
    ...issue,
    title: title ?? issue.title,
    status: change.status || issue.status,
    createdAt: change.createdAt ?? issue.createdAt,
    deleted: change.deleted ?? issue.deleted,
    terms: {
      title: title === undefined ? issue.terms.title : termsOf(title),
      body: description === undefined ? issue.terms.body : termsOf(withoutBoilerplate(description)),
    },
  };
}
