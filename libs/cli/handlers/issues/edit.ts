import type { OptionValues } from "../../framework/command.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { textOrStdin } from "../../io/read-input.js";
import type { CREATE_OPTIONS, UPDATE_OPTIONS } from "../../options/issue-fields.js";
import { splitList } from "../../options/split-list.js";
import { issueLine } from "../../views/cards.js";
import { type LeaseOptions, withLease } from "../with-lease.js";
import { readFields } from "./field-flags.js";
import { changeMany, choosesMany } from "./many.js";

export async function create(invocation: Invocation<OptionValues<typeof CREATE_OPTIONS>>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const answer = await client.call("TrackerService/CreateIssue", {
    ...(await repository()),
    fields: await readFields(args[0], options),
    labels: splitList(options.label),
    parent: options.parent,
    depends_on: splitList(options.dependsOn),
    discovered_from: options.discoveredFrom,
  });
  return report(answer, ({ issue }, style) => issueLine("Created", issue, style));
}

export async function update(invocation: Invocation<OptionValues<typeof UPDATE_OPTIONS>>): Promise<Report> {
  const { client, options } = invocation;
  const { ifVersion, lease: _lease, force: _force, where: _where, preview: _preview, ...changes } = options;
  const values = Object.values(changes).flat();
  if (values.every((value) => value === undefined)) {
    throw new UsageError("Nothing to change: name a field, such as --priority 1. See `muster update --help`.");
  }
  const request = {
    fields: { ...(await readFields(options.title, options)), report: await textOrStdin(options.report) },
    add_labels: splitList([...options.setLabels, ...options.addLabel]),
    remove_labels: splitList(options.removeLabel),
    replace_labels: options.setLabels.length > 0,
    append_notes: await textOrStdin(options.appendNotes),
    comment: await textOrStdin(options.comment),
    parent: options.parent,
  };
  if (choosesMany(invocation)) {
    if (ifVersion !== undefined) throw new UsageError("--if-version is for one issue: leave it out, or give one id.");
    return changeMany(invocation, "update", request);
  }
  const answer = await withLease(
    invocation,
    (issue) => client.call("TrackerService/UpdateIssue", { ...issue, ...request, version: ifVersion }),
    // Any other status ends a claim, even a status in the category `in_progress`.
    ({ issue }) => issue?.status !== "in_progress",
  );
  return report(answer, ({ issue }, style) => issueLine("Updated", issue, style));
}

export async function comment(
  invocation: Invocation<LeaseOptions & { edit?: string; delete?: string }>,
): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const [id, given] = args;
  if (options.delete !== undefined) {
    if (given !== undefined || options.edit !== undefined)
      throw new UsageError("--delete takes no text and no --edit: leave them out.");
    const deleted = await client.call("TrackerService/DeleteComment", {
      ...(await repository()),
      id,
      comment_ref: options.delete,
    });
    return report(deleted, ({ issue_id }, style) => `Deleted your comment on ${style.id(issue_id)}.`);
  }
  if (given === undefined) throw new UsageError("The comment's TEXT is missing: give it, or - to read stdin.");
  const text = await textOrStdin(given);
  if (options.edit !== undefined) {
    const edited = await client.call("TrackerService/EditComment", {
      ...(await repository()),
      id,
      comment_ref: options.edit,
      text,
    });
    return report(edited, ({ issue_id }, style) => `Edited your comment on ${style.id(issue_id)}.`);
  }
  const answer = await withLease(invocation, (issue) => client.call("TrackerService/AddComment", { ...issue, text }));
  return report(answer, ({ issue_id }, style) => `Commented on ${style.id(issue_id)}.`);
}
