import { Refusal } from "../../../libs/contracts/refusal.js";
import { describeOverLimit, MAX_EDGES, MAX_LABELS } from "../../../libs/domain/issues/limits.js";

/** Returns the value, or throws `too_large` if it is over the field's limit. */
export function withinLimit(field: string, value: string): string {
  const problem = describeOverLimit(field, value);
  if (problem) throw new Refusal("too_large", `The ${problem}: shorten it.`, { field });
  return value;
}

export function tooMany(things: "labels" | "edges", id: string): Refusal {
  const max = (things === "labels" ? MAX_LABELS : MAX_EDGES).toLocaleString("en");
  return new Refusal("too_large", `${id} would have more than ${max} ${things}: remove some first.`, {
    field: things,
  });
}

export function invalidField(field: string, message: string): Refusal {
  return new Refusal("invalid_argument", message, { field });
}
