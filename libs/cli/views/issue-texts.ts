import type { Json } from "../../client/json-methods.js";
import type { Issue } from "../../contracts/index.js";
import type { Lines } from "../framework/report.js";
import type { Style } from "../terminal/style.js";
import { indented, section } from "./text.js";

/** The long texts of an issue, each under its heading. */
export function issueTexts(issue: Json<Issue>, style: Style): Lines {
  return [
    section("Description", indented(issue.description, style), style),
    section("Design", indented(issue.design, style), style),
    section("Acceptance criteria", indented(issue.acceptance_criteria, style), style),
    section("Notes", indented(issue.notes, style), style),
    section("Report", indented(issue.report ?? "", style), style),
    section("Close reason", indented(issue.close_reason, style), style),
  ];
}
