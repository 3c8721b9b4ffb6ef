import { invalidArgument, oneOf } from "../../../../libs/contracts/arguments.js";
import { quote } from "../../../../libs/contracts/refusal.js";
import { type Endpoint, endpointOfIssue, type Kind } from "../../model/item.js";

/** Parses `<source>:<native>`. A project may also be given by its id in the tracker. */
export function readItemId(text: string, kind: Kind): Endpoint {
  const named = endpointOfIssue(text.trim());
  if (named && (kind === "project" || named.kind === "task")) return { ...named, kind };
  throw invalidArgument("id", `The id ${quote(text)} names no ${kind}: write it as <source>:<native>.`);
}

/** Returns one of `words`, in any letter case and with `_` for `-`. The default is the first. */
export function readChoice<Word extends string>(field: string, text: string, words: readonly [Word, ...Word[]]): Word {
  return oneOf(field, text.trim().toLowerCase().replaceAll("_", "-") || words[0], words);
}
