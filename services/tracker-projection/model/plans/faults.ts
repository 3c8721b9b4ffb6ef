import type { PlannedIssue } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import { decideCreate } from "../issues/decide.js";
import { type FieldContext, readFields } from "../issues/fields.js";
import { matchKey } from "../issues/match-key.js";

/** A person has to read the whole plan. */
const MAX_ISSUES = 200;

/** Trims the names in a plan, and gives each issue that has no key its number as one. */
export function withKeys(issues: readonly PlannedIssue[]): PlannedIssue[] {
  const names = (given: readonly string[]): string[] => [...new Set(given.flatMap((name) => name.trim() || []))];
  const taken = new Set(issues.map(({ key }) => key.trim()));
  const freeKey = (wanted: string): string => (taken.has(wanted) ? freeKey(`${wanted}+`) : wanted);
  return issues.map((issue, index) => ({
    ...issue,
    key: issue.key.trim() || freeKey(`#${index + 1}`),
    parent: issue.parent.trim(),
    depends_on: names(issue.depends_on),
  }));
}

/**
 * Returns the faults that show without a look at other issues, all at once. Cycles and unknown ids are found by
 * creating the issues.
 *
 * @param issues As `withKeys` returns them.
 * @param id The issue that is planned.
 */
export function findFaults(issues: readonly PlannedIssue[], id: string, context: FieldContext): string[] {
  if (issues.length === 0) return ["The plan has no issues: give at least one."];
  if (issues.length > MAX_ISSUES)
    return [`The plan has over ${MAX_ISSUES} issues: propose fewer, and give the large ones \`deliver: plan\`.`];
  return issues.flatMap((issue, index) => {
    const faults = [...faultsOfFields(issue, issues, context), ...faultsOfNames(issue, issues.slice(0, index))];
    if (issue.parent && issue.parent !== id && !issues.some(({ key }) => key === issue.parent))
      faults.push(`Its parent ${quote(issue.parent)} is not a key of this plan: leave it out to put it under ${id}.`);
    if (issue.key === id) faults.push("Its key is the id of the issue that is planned: list only the children.");
    return faults.map((fault) => `Issue ${quote(issue.key)} of the plan: ${fault}`);
  });
}

/** Throws the faults, if there are any. */
export function refuseFaults(faults: readonly string[]): void {
  if (faults.length > 0) throw new Refusal("invalid_argument", faults.join(" "), { field: "issues" });
}

function faultsOfFields(issue: PlannedIssue, all: readonly PlannedIssue[], context: FieldContext): string[] {
  try {
    decideCreate({ ...issue, id: "" }, context);
  } catch (error) {
    if (error instanceof Refusal) return [error.message];
    throw error;
  }
  const { issue_type, status = "open", deliver, acceptance_criteria = "", report } = readFields(issue.fields, context);
  const isEpic = issue_type === "epic";
  const hasChildren = all.some(({ parent }) => parent === issue.key);
  return [
    !(isEpic && hasChildren) &&
      acceptance_criteria.trim() === "" &&
      "It has no acceptance criteria: say how a reviewer can tell that it is done.",
    isEpic &&
      !hasChildren &&
      !deliver &&
      "It is an epic without children, which no worker takes: give it children, another type, or `deliver: plan`.",
    (status !== "open" || report) && "It is not open work: leave out its status and its report.",
  ].flatMap((fault) => fault || []);
}

function faultsOfNames({ key, fields }: PlannedIssue, earlier: readonly PlannedIssue[]): string[] {
  const title = matchKey(fields?.title ?? "");
  const twin = title && earlier.find((other) => matchKey(other.fields?.title ?? "") === title);
  return [
    earlier.some((other) => other.key === key) && "An earlier issue has the same key: rename one.",
    twin && `It has the same title as ${quote(twin.key)}: remove one, or say how they differ.`,
  ].flatMap((fault) => fault || []);
}
