import { createScanner } from "jsonc-parser";

/**
 * Splits a JSON array into its elements, or an object into its keys and values. `null` has none. Nothing is parsed, so
 * unedited values keep their exact text and large numbers keep their digits. The text must be valid JSON.
 */
export function elementsOf(json: string): string[] {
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

/** The text of each value of an object, by its key. */
export function membersOf(object: string): Map<string, string> {
  const parts = elementsOf(object);
  const members = new Map<string, string>();
  for (let index = 0; index < parts.length; index += 2)
    members.set(JSON.parse(parts[index] ?? ""), parts[index + 1] ?? "");
  return members;
}

export function objectOf(members: ReadonlyMap<string, string>): string {
  return `{${[...members].map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(",")}}`;
}
