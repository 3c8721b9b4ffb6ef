import { createScanner } from "jsonc-parser";

/**
 * Takes JSON apart one level deep without parsing the values, so that those that are not edited keep their very
 * spelling, and large numbers their digits. The text is valid JSON.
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

/** The text of each element of an array. Null has none. */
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
