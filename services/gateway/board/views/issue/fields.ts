/** An issue's long text fields, with their headings. */
export const TEXT_FIELDS = [
  ["description", "Description"],
  ["design", "Design"],
  ["acceptance_criteria", "Acceptance criteria"],
  ["notes", "Notes"],
] as const;
