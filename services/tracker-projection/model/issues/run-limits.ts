import { isDeepStrictEqual } from "node:util";
import { type Actor, type PlannedIssue, UpdateIssueRequest } from "../../../../libs/contracts/index.js";
import { deniedToRun } from "../../../../libs/domain/runs/run-token.js";
import { namedFields } from "./fields.js";

/** With a run's token, an update may only add a comment. A field that is added to the request later is refused too. */
export function checkUpdateByRun(request: UpdateIssueRequest, { run_id }: Actor): void {
  if (!run_id) return;
  const { owner, name, request_id, id, comment, version, fields } = request;
  const noFields = namedFields(fields).length === 0 ? fields : undefined;
  const onlyComment = UpdateIssueRequest.fromPartial({
    owner,
    name,
    request_id,
    id,
    comment,
    version,
    fields: noFields,
  });
  if (!isDeepStrictEqual(UpdateIssueRequest.fromPartial(request), onlyComment))
    throw deniedToRun(run_id, "edit an issue", "add a comment instead");
}

/**
 * With a run's token, a new issue's parent must be in the same plan. An open child would keep every worker from taking
 * an existing issue, and a closed child would end another issue's wait for that issue's children.
 */
export function checkPlanByRun(plan: readonly PlannedIssue[], { run_id }: Actor): void {
  if (!run_id) return;
  const keys = new Set(plan.map(({ key }) => key.trim()));
  if (plan.some(({ parent }) => parent.trim() !== "" && !keys.has(parent.trim())))
    throw deniedToRun(run_id, "give an existing issue a child", "link the new issue with discovered_from instead");
}
