import { oneOf } from "../../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { UpdateIssuesRequest } from "../../../../libs/contracts/index.js";
import { invalidField } from "../arguments.js";
import type { CommandContext } from "../command-context.js";
import { decideClose, decideReopen, decideUpdate } from "../issues/decide.js";
import { namedFields } from "../issues/fields.js";
import type { IssueRow, TextsRow } from "../rows/issue.js";
import { checkOwnership } from "../sources/ownership.js";

const ACTIONS = ["update", "close", "reopen"] as const;

export type Action = (typeof ACTIONS)[number];

/** Returns the request's action, and refuses a field that the action would ignore. */
export function readAction(request: UpdateIssuesRequest): Action {
  const action = oneOf("action", request.action || "update", ACTIONS);
  const isUpdate = action === "update";
  const ignored = {
    fields: !isUpdate && namedFields(request.fields).length > 0,
    add_labels: !isUpdate && request.add_labels.length > 0,
    remove_labels: !isUpdate && request.remove_labels.length > 0,
    replace_labels: !isUpdate && request.replace_labels,
    comment: !isUpdate && request.comment !== "",
    parent: !isUpdate && request.parent !== undefined,
    append_notes: action === "reopen" && request.append_notes !== "",
    reason: isUpdate && request.reason !== "",
  };
  const field = Object.entries(ignored).find(([, isIgnored]) => isIgnored)?.[0];
  if (field) throw invalidField(field, `The action ${action} takes no ${field}: leave it out, or use another action.`);
  return action;
}

/** Decides for one of the chosen issues, by the same rules as the command for a single issue. */
export function decideForOne(
  action: Action,
  issue: IssueRow,
  texts: TextsRow,
  request: UpdateIssuesRequest,
  context: CommandContext,
): readonly EventBody[] {
  const lease = Object.hasOwn(request.leases, issue.id) ? (request.leases[issue.id] ?? "") : "";
  if (action === "close") return decideClose(issue, texts, { ...request, lease }, context);
  if (action === "reopen") return checkOwnership(issue, decideReopen(issue, request.reason));
  return checkOwnership(issue, decideUpdate(issue, texts, { ...request, lease }, context));
}
