import { invalidArgument } from "../../../libs/contracts/arguments.js";
import { Refusal } from "../../../libs/contracts/refusal.js";

const MAX_CHARACTERS = 300;

export function readIntent(given: string): string {
  const intent = given.trim();
  if (/[\p{Cc}\u2028\u2029]/u.test(intent.replaceAll("\t", " "))) {
    const message = "The intent has a line break or a control character: say what the change does in one line.";
    throw invalidArgument("intent", message);
  }
  const { length } = [...intent];
  if (length > MAX_CHARACTERS) {
    const message = `The intent has ${length} characters: say what the change does in ${MAX_CHARACTERS} at most.`;
    throw invalidArgument("intent", message);
  }
  return intent;
}

export function intentRefused(cause: string): Refusal {
  const message = `The intent would bias the reviewer (${cause}): say only what the change does.`;
  return new Refusal("intent_refused", message, { cause });
}
