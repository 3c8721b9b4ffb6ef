import type { JsonInput } from "../../../client/json-methods.js";
import type { IssueFields } from "../../../contracts/index.js";
import type { Json } from "../../../contracts/json-text.js";
import { Refusal } from "../../../contracts/refusal.js";
import type { OptionValues } from "../../framework/command.js";
import { UsageError } from "../../framework/usage-error.js";
import { readText, textOrStdin } from "../../io/read-input.js";
import type { FIELD_OPTIONS } from "../../options/issue-fields.js";

type FieldFlags = OptionValues<typeof FIELD_OPTIONS>;

/** Returns the fields that the flags set. The others are undefined, and so are left out of the request. */
export async function readFields(title: string | undefined, flags: FieldFlags): Promise<JsonInput<IssueFields>> {
  return {
    title,
    description: await longText("description", flags),
    design: await longText("design", flags),
    acceptance_criteria: await longText("acceptance", flags),
    notes: await longText("notes", flags),
    status: flags.status,
    issue_type: flags.type,
    priority: flags.priority,
    assignee: flags.assignee,
    owner: flags.owner,
    estimated_minutes: flags.estimate,
    external_ref: flags.externalRef,
    spec_id: flags.specId,
    defer_until: flags.defer,
    deliver: flags.deliver,
    metadata: await metadata(flags.metadata),
  };
}

function longText(
  name: "description" | "design" | "acceptance" | "notes",
  flags: FieldFlags,
): Promise<string | undefined> {
  const file = flags[`${name}File`];
  if (file === undefined) return textOrStdin(flags[name]);
  if (flags[name] !== undefined)
    throw new UsageError(`--${name} and --${name}-file set the same field: give only one.`);
  return readText(file);
}

async function metadata(typed: string | undefined): Promise<Json | undefined> {
  if (typed === undefined) return undefined;
  if (typed.trim() === "") return null;
  const text = typed.startsWith("@") ? await readText(typed.slice(1)) : await textOrStdin(typed);
  const { BODY_LIMITS, parseJson } = await import("../../../contracts/json-text.js");
  try {
    return parseJson(text, BODY_LIMITS);
  } catch (error) {
    if (error instanceof Refusal && error.reason === "too_large") throw error;
    throw new UsageError(`--metadata is not JSON: write it like '{"key": "value"}', or name a file as @FILE.`);
  }
}
