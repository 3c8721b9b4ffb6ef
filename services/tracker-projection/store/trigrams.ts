import { hash32 } from "../../../libs/common/text/hash.js";

/** Hashes each run of three characters. A text can contain another only if it has all of the other's trigrams. */
export function trigramsOf(text: string): number[] {
  const trigrams = new Set<number>();
  for (let start = 0; start + 3 <= text.length; start++) trigrams.add(hash32(text.slice(start, start + 3)));
  return [...trigrams];
}
