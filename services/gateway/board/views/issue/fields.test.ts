import { expect, test } from "vitest";
import { currentDescription } from "./fields.js";

test("the placeholder for criteria is hidden once there are real ones", () => {
  const description = `Why\n\n## Acceptance criteria\n\n_This was not recorded, and should be filled in before work starts._`;
  expect(currentDescription({ description, acceptance_criteria: "" })).toBe(description);
  expect(currentDescription({ description, acceptance_criteria: "Works" })).toBe("Why\n\n");
});
