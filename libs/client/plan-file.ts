import { stringify } from "yaml";
import { z } from "zod";
import { parseYamlFile } from "../common/files/yaml-file.js";
import type { PlannedIssue } from "../contracts/index.js";
import { MAX_JSON_DEPTH } from "../contracts/json-text.js";
import type { Json, JsonInput } from "./json-methods.js";

type Planned = JsonInput<PlannedIssue>;

// YAML reads 1.10 as 1.1 and 007 as 7, so a text field rejects numbers instead of changing the user's text.
const text = z.string("give text, in quotes if it looks like a number or holds a colon");
const textOrInteger = z.union([z.string(), z.int().transform(String)], "give text or a whole number");
const listOf = (item: z.ZodType<string>): z.ZodType<string[]> => z.preprocess((value) => [value].flat(), z.array(item));

/** A YAML key with no value counts as omitted. */
const optional = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();

const plannedIssue = z
  .strictObject(
    {
      key: optional(textOrInteger),
      title: z.string("every issue needs a title, in quotes if it looks like a number or holds a colon"),
      type: optional(text),
      issue_type: optional(text),
      priority: optional(textOrInteger),
      status: optional(text),
      deliver: optional(text),
      description: optional(text),
      design: optional(text),
      acceptance_criteria: optional(listOf(text).transform((criteria) => criteria.join("\n"))),
      notes: optional(text),
      assignee: optional(text),
      owner: optional(text),
      estimated_minutes: optional(textOrInteger),
      external_ref: optional(text),
      spec_id: optional(text),
      defer_until: optional(text),
      metadata: optional(
        z.unknown().refine(survivesAsJson, "a number here is too large or the nesting too deep: quote or flatten it"),
      ),
      labels: optional(listOf(text)),
      parent: optional(textOrInteger),
      depends_on: optional(listOf(textOrInteger)),
      discovered_from: optional(textOrInteger),
    },
    "write an issue as keys and values, such as `title: Fix the cart`",
  )
  .refine(({ type, issue_type }) => !type || !issue_type || type === issue_type, "give type or issue_type, not both")
  .transform(
    ({ key, labels, parent, depends_on, discovered_from, type, issue_type = type, ...fields }): Planned => ({
      key,
      fields: { ...fields, issue_type },
      labels,
      parent,
      depends_on,
      discovered_from,
    }),
  );

const NO_ISSUES = "list the issues to create under `issues:`";
const bareList = z.array(plannedIssue, NO_ISSUES).min(1, NO_ISSUES);
const underKey = z.strictObject({ issues: bareList }, NO_ISSUES).transform(({ issues }) => issues);

// `z.union` would report an error at the top of the file instead of on its line.
const planSchema = z.unknown().transform((value, context): Planned[] => {
  const result = (Array.isArray(value) ? bareList : underKey).safeParse(value);
  for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
  return result.data ?? z.NEVER;
});

/** Reads a plan, in YAML or JSON: a list of flat issues, by itself or under `issues`. */
export function parsePlan(fileName: string, bytes: Uint8Array): Planned[] {
  return parseYamlFile(fileName, bytes, planSchema);
}

/** Writes a plan as YAML that `parsePlan` reads back. Empty fields are left out. */
export function writePlan(issues: readonly Json<PlannedIssue>[]): string {
  const flat = issues.map(({ key, fields, labels, parent, depends_on, discovered_from }) => {
    const { title, issue_type: type, acceptance_criteria = "", description, ...others } = fields ?? {};
    const criteria = acceptance_criteria ? acceptance_criteria.split("\n") : [];
    const links = { labels, parent, depends_on, discovered_from };
    const entries = Object.entries({
      key,
      title,
      type,
      ...others,
      ...links,
      description,
      acceptance_criteria: criteria,
    });
    const isEmpty = (value: unknown): boolean => (value ?? "") === "" || (Array.isArray(value) && value.length === 0);
    return Object.fromEntries(
      entries.filter(([name, value]) => (name === "metadata" ? value != null : !isEmpty(value))),
    );
  });
  return stringify({ issues: flat }, { lineWidth: 0 });
}

function survivesAsJson(value: unknown, depth = 0): boolean {
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof value !== "object" || value === null) return true;
  // The depth is limited, because a YAML alias can make a value circular.
  return depth < MAX_JSON_DEPTH && Object.values(value).every((inner) => survivesAsJson(inner, depth + 1));
}
