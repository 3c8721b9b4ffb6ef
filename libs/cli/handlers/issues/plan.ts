import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { inputName, readInput } from "../../io/read-input.js";
import { cardTable } from "../../views/cards.js";
import { count } from "../../views/text.js";
import { parsePlan } from "./plan-file.js";

export async function plan({ args: [file = ""], client, repository }: Invocation): Promise<Report> {
  const where = await repository();
  const planned = parsePlan(inputName(file), await readInput(file));
  const answer = await client.call("TrackerService/CreateIssues", { ...where, issues: planned });
  return report(answer, ({ issues }, style) => [
    `Created ${count(issues.length, "issue")}.`,
    "",
    cardTable(issues, style),
  ]);
}
