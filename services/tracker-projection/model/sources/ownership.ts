import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { IssueOrigin } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import { type FieldName, namedFields } from "../issues/fields.js";
import { categoryOfOrigin } from "../issues/origin.js";
import type { IssueRow } from "../rows/issue.js";

const OWNED_FIELDS: readonly FieldName[] = ["title", "description", "status", "issue_type", "external_ref", "metadata"];

/**
 * Returns a command's events, or throws `owned_by_source` if one would change something that the issue's source owns.
 */
export function checkOwnership(issue: IssueRow, events: readonly EventBody[]): readonly EventBody[] {
  const { id, origin } = issue;
  const owned = origin ? events.flatMap((event) => ownedIn(event, issue, origin)) : [];
  if (!origin || owned.length === 0) return events;
  const { source, location } = origin;
  const message = `The source ${source} owns the ${[...new Set(owned)].join(" and ")} of ${id}: make the change at ${location}`;
  throw new Refusal("owned_by_source", message, { id, source, location });
}

function ownedIn({ $case, value }: EventBody, { lease }: IssueRow, origin: IssueOrigin): string[] {
  switch ($case) {
    case "issue_updated": {
      const fields = namedFields(value.fields).filter(
        (name) => OWNED_FIELDS.includes(name) || (name === "priority" && origin.has_priority),
      );
      return value.added_labels.length + value.removed_labels.length > 0 ? [...fields, "labels"] : fields;
    }
    // A user can undo a close or a claim that was made in Muster, but not one that was made in the source.
    case "issue_reopened":
      return categoryOfOrigin(origin) === "closed" ? ["status"] : [];
    case "issue_released":
      return lease && value.status === "open" ? [] : ["status"];
    case "edge_removed":
      return value.edge?.source ? [`edge to ${value.edge.depends_on_id}`] : [];
    case "issue_deleted":
      return ["existence"];
    default:
      return [];
  }
}
