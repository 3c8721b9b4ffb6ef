import { parsePlan } from "../../../client/plan-file.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { UsageError } from "../../framework/usage-error.js";
import { inputName, readInput, textOf } from "../../io/read-input.js";
import { splitList } from "../../options/split-list.js";
import { cardTable, issueLine } from "../../views/cards.js";
import { count } from "../../views/text.js";
import { titleOfNote } from "./note-title.js";

type PlanOptions = Readonly<{ note: boolean; label: string[] }>;

export async function plan(invocation: Invocation<PlanOptions>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const [file = ""] = args;
  const where = await repository();
  const bytes = await readInput(file);
  if (options.note || isNote(file, bytes)) return planNote(invocation, textOf(file, bytes));
  if (options.label.length > 0) throw new UsageError("--label is for a note: give each issue its labels in the file.");
  const planned = parsePlan(inputName(file), bytes);
  const answer = await client.call("TrackerService/CreateIssues", { ...where, issues: planned });
  return report(answer, ({ issues }, style) => [
    `Created ${count(issues.length, "issue")}.`,
    "",
    cardTable(issues, style),
  ]);
}

/** A file that is a valid plan is taken as one, whatever its name. */
function isNote(file: string, bytes: Uint8Array): boolean {
  if (!/\.(md|markdown|mdx|rst|adoc)$/i.test(file)) return false;
  try {
    parsePlan(file, bytes);
    return false;
  } catch (error) {
    if (error instanceof Refusal) return true;
    throw error;
  }
}

async function planNote({ client, options, repository }: Invocation<PlanOptions>, note: string): Promise<Report> {
  const answer = await client.call("TrackerService/CreateIssue", {
    ...(await repository()),
    fields: { title: titleOfNote(note), description: note, issue_type: "epic", deliver: "plan" },
    labels: splitList(options.label),
  });
  return report(answer, ({ issue }, style) => [
    issueLine("Created", issue, style),
    `A worker will propose its plan, and \`muster proposal ${issue?.id}\` then shows it.`,
  ]);
}
