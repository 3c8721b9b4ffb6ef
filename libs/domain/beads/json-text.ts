import { createScanner } from "jsonc-parser";

/**
 * Splits valid JSON into its top-level keys and values without parsing them, so that unedited values keep their exact
 * text and large numbers keep their digits.
 */
function partsOf(json: string): string[] {
  const scanner = createScanner(json, true);
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (scanner.scan(); scanner.getTokenOffset() < json.length; scanner.scan()) {
    const offset = scanner.getTokenOffset();
    const mark = json.charAt(offset);
    if (mark === "}" || mark === "]") depth -= 1;
    const endsPart = depth === 0 ? mark === "}" || mark === "]" : depth === 1 && (mark === "," || mark === ":");
    if (endsPart) parts.push(json.slice(start, offset).trim());
    if (endsPart || depth === 0) start = offset + 1;
    if (mark === "{" || mark === "[") depth += 1;
  }
  return parts.filter((part) => part !== "");
}

/** Returns the text of each element of a JSON array. `null` has no elements. */
export function elementsOf(array: string): string[] {
  return partsOf(array);
}

/** The text of each value of an object, by its key. */
export function membersOf(object: string): Map<string, string> {
  const parts = partsOf(object);
  const members = new Map<string, string>();
  for (let index = 0; index < parts.length; index += 2)
    members.set(JSON.parse(parts[index] ?? ""), parts[index + 1] ?? "");
  return members;
}

export function objectOf(members: ReadonlyMap<string, string>): string {
  return `{${[...members].map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(",")}}`;
}
