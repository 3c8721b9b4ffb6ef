import { Refusal } from "../../../libs/contracts/refusal.js";
import { describeOverLimit, MAX_EDGES, MAX_LABELS } from "../../../libs/domain/issues/limits.js";

/** Gives the value back, or refuses it as too large. */
export function withinLimit(field: string, value: string): string {
  const problem = describeOverLimit(field, value);
  if (problem) throw new Refusal("too_large", `The ${problem}: shorten it.`, { field });
  return value;
}

export function tooMany(things: "labels" | "edges", id: string): Refusal {
  const most = (things === "labels" ? MAX_LABELS : MAX_EDGES).toLocaleString("en");
  return new Refusal("too_large", `${id} would have more than ${most} ${things}: remove some first.`, {
    field: things,
  });
}
