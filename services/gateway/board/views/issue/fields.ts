import type { Json } from "../../../../../libs/client/json-methods.js";
import type { Issue as IssueMessage } from "../../../../../libs/contracts/index.js";

export type Issue = Json<IssueMessage>;

/** The long texts, with their headings. */
export const TEXTS = [
  ["description", "Description"],
  ["design", "Design"],
  ["acceptance_criteria", "Acceptance criteria"],
  ["notes", "Notes"],
] as const;
