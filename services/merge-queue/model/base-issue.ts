import type { IssueFields } from "../../../libs/contracts/index.js";

/** The fields of the issue for a branch that fails its check. */
export function baseIssue(branch: string, commit: string, log: string): Partial<IssueFields> {
  // An indented block cannot be closed by anything that the log contains.
  const output = log.trimEnd().replace(/^/gm, "    ");
  return {
    title: `Make the check pass on ${branch}`,
    description: [
      `The check fails on ${branch} at commit ${commit}, with no change on top. Finished work waits until it passes.`,
      "The end of what the check printed:",
      output,
    ].join("\n\n"),
    acceptance_criteria: "- The check passes.\n- The cause is fixed, and neither the check nor a test is weakened.",
    issue_type: "bug",
    priority: "0",
  };
}
