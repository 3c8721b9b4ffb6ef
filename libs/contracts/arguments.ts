import { quote, Refusal } from "./refusal.js";

/** Returns an `invalid_argument` refusal for a field. The message is a whole sentence. */
export function invalidArgument(field: string, message: string): Refusal {
  return new Refusal("invalid_argument", message, { field });
}

/** Like `invalidArgument`, with a message that is the field's name followed by `problem`. */
export function invalid(field: string, problem: string): Refusal {
  return invalidArgument(field, `${field} ${problem}.`);
}

/** Returns `given` if it is one of `choices`, and otherwise throws `invalid_argument`. */
export function oneOf<Choice extends string>(field: string, given: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((known) => known === given);
  if (choice === undefined)
    throw invalid(field, `is ${quote(given)}: use one of ${choices.filter(Boolean).join(", ")}`);
  return choice;
}

export const LONG_TEXT = 1024 * 1024;

export function within(field: string, text: string, max: number): string {
  if (text.length <= max || [...text].length <= max) return text;
  throw new Refusal("too_large", `${field} is over ${max.toLocaleString("en")} characters: shorten it.`, { field });
}

/** Reads a commit's full hash, of SHA-1 or SHA-256. */
export function commitArgument(field: string, given: string): string {
  if (/^([0-9a-f]{40}|[0-9a-f]{64})$/i.test(given)) return given.toLowerCase();
  throw invalid(field, `is ${quote(given)}: give a commit's full hash`);
}
