import type { JsonRequest } from "../../../client/json-methods.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { OptionValues } from "../../framework/command.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import type { MANY_OPTIONS } from "../../options/common.js";
import { filterOfConditions } from "../../options/issue-filter.js";
import { cardTable, nowReady, openChildrenWarning } from "../../views/cards.js";
import { count } from "../../views/text.js";
import type { SavedLease } from "../saved-lease.js";
import { type LeaseOptions, leaseOn } from "../with-lease.js";

export type ManyOptions = OptionValues<typeof MANY_OPTIONS>;

const PAST_TENSE = { update: "Updated", close: "Closed", reopen: "Reopened" };

/** Whether a command needs `changeMany`. A single id keeps the response that has the whole issue. */
export function choosesMany({ args, options: { where, preview } }: Invocation<ManyOptions>): boolean {
  if (args.length > 0 === where.length > 0)
    throw new UsageError("Choose the issues in one way: give either their ids, or --where, such as --where label=ui.");
  return args.length !== 1 || preview;
}

/** Changes the issues that the arguments name or that `--where` matches. It sends the saved leases of the named ones. */
export async function changeMany(
  invocation: Invocation<ManyOptions & LeaseOptions>,
  action: keyof typeof PAST_TENSE,
  change: JsonRequest<"TrackerService/UpdateIssues">,
): Promise<Report> {
  const { args: ids, client, options, repository } = invocation;
  const { where, preview, force, lease } = options;
  if (lease && ids.length !== 1) throw new UsageError("--lease is for one issue: leave it out, or give one id.");
  const held = new Map<string, { saved: SavedLease; id: string }>();
  for (const issue of action === "reopen" ? [] : ids) {
    const saved = await leaseOn(invocation, issue);
    const id = lease ?? saved.read();
    if (id) held.set(issue, { saved, id });
  }
  const forget = (issue = ""): void => {
    const found = held.get(issue);
    found?.saved.remove(found.id);
  };

  const request = {
    ...(await repository()),
    ...change,
    ...(where.length > 0 ? { filter: filterOfConditions(where) } : { ids: [...ids] }),
    leases: Object.fromEntries([...held].map(([issue, { id }]) => [issue, id])),
    action,
    preview,
    force,
  };
  const answer = await client.call("TrackerService/UpdateIssues", request).catch((error: unknown) => {
    if (error instanceof Refusal && error.reason === "lease_lost")
      forget(ids.find((id) => error.message.includes(` ${id} `)));
    throw error;
  });
  const endsClaims = action === "close" || (change.fields?.status ?? "in_progress") !== "in_progress";
  if (endsClaims && !preview) for (const { id } of answer.changed) forget(id);

  return report(answer, ({ changed, unchanged, unblocked, open_children }, style) => [
    changed.length + unchanged === 0
      ? "No issue matches."
      : `${preview ? `Would ${action}` : PAST_TENSE[action]} ${count(changed.length, "issue")}.${unchanged > 0 ? ` ${unchanged} needed no change.` : ""}`,
    cardTable(changed, style, { headings: false }),
    openChildrenWarning(open_children),
    nowReady(unblocked, style),
  ]);
}
