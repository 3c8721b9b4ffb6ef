import { readFileSync } from "node:fs";
import { z } from "zod";
import { decodeText } from "../../libs/common/files/text-decoder.js";
import { Refusal } from "../../libs/contracts/refusal.js";

const id = z.union([z.string(), z.number()]).transform(String);
const report = z.object({
  id,
  created_at: z.string().refine((text) => !Number.isNaN(Date.parse(text)), "expected a time"),
  title: z.string(),
  body: z.string().nullish(),
  duplicate_of: z.array(id).nullish(),
});

export type Report = z.infer<typeof report>;

/** Reads a file with one bug report a line, and gives them oldest first. */
export function readReports(path: string): Report[] {
  return decodeText(readFileSync(path))
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() === "" ? [] : parseReport(line, `${path}, line ${index + 1}`)))
    .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}

/** Gives each report the name of its group: all that a chain of duplicate links joins. */
export function groupsOf(reports: readonly Report[]): (id: string) => string {
  const parents = new Map<string, string>();
  const groupOf = (id: string): string => {
    const parent = parents.get(id);
    return parent === undefined ? id : groupOf(parent);
  };
  for (const { id, duplicate_of } of reports) {
    for (const original of duplicate_of ?? []) {
      if (groupOf(id) !== groupOf(original)) parents.set(groupOf(id), groupOf(original));
    }
  }
  return groupOf;
}

function parseReport(line: string, place: string): Report {
  try {
    return report.parse(JSON.parse(line));
  } catch (cause) {
    const message = `${place} is not a report: write it as {"id", "created_at", "title", "body", "duplicate_of"}.`;
    throw new Refusal("invalid_argument", message, {}, { cause });
  }
}
