import { quote } from "../../contracts/refusal.js";
import { UsageError } from "../framework/usage-error.js";

export function readDollars(flag: string, text: string | undefined, advice = ""): number | undefined {
  if (text === undefined) return undefined;
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text.replace("$", ""));
  throw new UsageError(`${flag} is ${quote(text)}: give dollars, such as 12.50${advice}.`);
}
