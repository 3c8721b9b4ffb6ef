import type { FileDraftRequest } from "../../../libs/contracts/internal.js";
import { descriptionOf, remarksOf } from "./description.js";
import type { Statement } from "./statement.js";
import { firstSentence, titleOf } from "./title.js";

/** Returns everything that the tracker needs, either to create an issue or to add to an existing one. */
export function draftIssue(statement: Statement): Pick<FileDraftRequest, "sentence" | "fields" | "remarks"> {
  const sentence = firstSentence(statement.problem);
  const remarks = remarksOf(statement);
  const fields = {
    title: titleOf(sentence),
    description: descriptionOf(remarks),
    acceptance_criteria: statement.criteria.join("\n"),
  };
  return { sentence, fields, remarks };
}
