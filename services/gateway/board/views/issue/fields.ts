import type { NOT_RECORDED } from "../../../../../libs/domain/issues/not-recorded.js";
import type { Issue } from "../../api/types.js";

/** An issue's long text fields, with their headings. */
export const TEXT_FIELDS = [
  ["description", "Description"],
  ["design", "Design"],
  ["acceptance_criteria", "Acceptance criteria"],
  ["notes", "Notes"],
] as const;

/** The board imports only types from the server, so the type checks that this is the server's text. */
const PLACEHOLDER: typeof NOT_RECORDED = "_This was not recorded, and should be filled in before work starts._";

/** A captured description has a placeholder for the criteria, which is out of date once that field has been filled in. */
export function currentDescription({ description, acceptance_criteria }: Issue): string {
  return acceptance_criteria ? description.replace(`## Acceptance criteria\n\n${PLACEHOLDER}`, "") : description;
}
