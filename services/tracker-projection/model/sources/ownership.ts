import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { IssueOrigin } from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { IssueRow } from "../../store/tables.js";
import { type FieldName, namedFields } from "../issues/fields.js";
import { categoryAt } from "../issues/origin.js";

const OWNED_FIELDS: readonly FieldName[] = ["title", "description", "status", "issue_type", "external_ref", "metadata"];

/** Gives a command's events back, unless one would change what the issue's source owns. */
export function unlessOwned(issue: IssueRow, events: readonly EventBody[]): readonly EventBody[] {
  const { id, origin } = issue;
  const owned = origin ? events.flatMap((event) => ownedIn(event, issue, origin)) : [];
  if (!origin || owned.length === 0) return events;
  const { source, location } = origin;
  throw new Refusal(
    "owned_by_source",
    `The source ${source} owns the ${[...new Set(owned)].join(" and ")} of ${id}: make the change at ${location}`,
    { id, source, location },
  );
}

function ownedIn({ $case, value }: EventBody, { lease }: IssueRow, origin: IssueOrigin): string[] {
  switch ($case) {
    case "issue_updated": {
      const fields = namedFields(value.fields).filter(
        (name) => OWNED_FIELDS.includes(name) || (name === "priority" && origin.has_priority),
      );
      return value.added_labels.length + value.removed_labels.length > 0 ? [...fields, "labels"] : fields;
    }
    // Muster can take back its own close and its own claim, and not the source's.
    case "issue_reopened":
      return categoryAt(origin) === "closed" ? ["status"] : [];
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
