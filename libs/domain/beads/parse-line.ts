import { createHash } from "node:crypto";
import type { Comment, Edge } from "../../contracts/index.js";
import { compactJson, isJsonObject, isNestedTooDeep, MAX_JSON_DEPTH } from "../../contracts/json-text.js";
import { quote } from "../../contracts/refusal.js";
import { describeOverLimit, MAX_EDGES, MAX_LABELS } from "../issues/limits.js";
import { readTime, ZERO_TIME } from "../issues/read-time.js";
import { readDeliver, readPriority, TOMBSTONE } from "../issues/vocabulary.js";
import { edgeIdentity, FLAGS, type IssueRecord, keyInFile, type RecordValues } from "./issue-record.js";
import { membersOf } from "./json-text.js";

/** Something that a valid line refers to, and that an import cannot bring in. */
export type Gap = "empty-target" | "missing-comments";

export type ParsedLine =
  | { readonly kind: "issue"; readonly issue: IssueRecord; readonly gaps: readonly Gap[] }
  | { readonly kind: "memory"; readonly slug: string; readonly text: string }
  | { readonly kind: "header" | "conflict-marker" | "empty-memory" };

/** An invalid line. The message completes a sentence that starts with "Line 12". */
export class LineError extends Error {
  override readonly name = "LineError";

  constructor(
    problem: string,
    readonly reason: "invalid_import" | "too_large" = "invalid_import",
  ) {
    super(problem);
  }
}

type JsonObject = Readonly<Record<string, unknown>>;

const CONFLICT_MARKER = /^(?:<{7}|>{7}|\|{7}|={7})(?:\s|$)/;

/** Parses one line of a beads file. Unknown fields are allowed, and stay in the stored line. */
export function parseLine(line: string): ParsedLine {
  if (CONFLICT_MARKER.test(line)) return { kind: "conflict-marker" };
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw new LineError(`is not valid JSON${likelyCause(line)}`);
  }
  if (!isJsonObject(value)) throw new LineError(`is not a JSON object${likelyCause(line)}`);
  if (isNestedTooDeep(value)) throw new LineError(`is nested over ${MAX_JSON_DEPTH} deep`, "too_large");
  if ("_schema" in value) return { kind: "header" };
  if (value._type !== "memory") return { kind: "issue", issue: issueOf(value, line), gaps: gapsOf(value) };
  const [slug, text] = [textOf(value, "key", "slug").trim(), textOf(value, "value")];
  return slug && text ? { kind: "memory", slug, text } : { kind: "empty-memory" };
}

function gapsOf(object: JsonObject): Gap[] {
  const { dependencies, status } = object;
  if (status === TOMBSTONE) return [];
  const gaps: Gap[] = Array.isArray(dependencies) && dependencies.some(hasEmptyTarget) ? ["empty-target"] : [];
  return lacksComments(object) ? [...gaps, "missing-comments"] : gaps;
}

/** Whether a line counts comments and holds none, as the lines of `bd export` 0.62 do. */
export function lacksComments({ comment_count, comments }: JsonObject): boolean {
  return Number(comment_count) > 0 && !(Array.isArray(comments) && comments.length > 0);
}

/** beads accepts a dependency whose target is an empty text. Such an edge has no effect. */
export function hasEmptyTarget(item: unknown): boolean {
  return isJsonObject(item) && typeof item.depends_on_id === "string" && item.depends_on_id.trim() === "";
}

function likelyCause(line: string): string {
  if (/\}\s*\r\s*\{/.test(line)) return " (lines have to end in LF or CRLF, and not in CR alone)";
  return line.startsWith("[") || line === "{"
    ? " (a beads file has one whole object on each line, and no array around them)"
    : "";
}

/** Parses a line that was validated at import, and is known to be an issue. */
export function parseIssue(line: string): IssueRecord {
  return issueOf(JSON.parse(line), line);
}

function issueOf(object: JsonObject, line: string): IssueRecord {
  // A line with no id gets one from its hash, so that a second import does not duplicate the issue.
  const id =
    textOf(object, "id").trim() ||
    `beads-x${createHash("sha256").update(JSON.stringify(object)).digest("hex").slice(0, 10)}`;
  const text = (field: string): string => textOf(object, field);
  // beads writes `ZERO_TIME` for an unset time. Only `created_at` and `updated_at` keep that value.
  const optionalTime = (field: string): string => timeOf(object, field).replace(ZERO_TIME, "");
  const values: RecordValues = {
    title: text("title"),
    description: text("description"),
    design: text("design"),
    acceptance_criteria: text("acceptance_criteria"),
    notes: text("notes"),
    status: text("status") || "open",
    issue_type: text("issue_type") || "task",
    priority: priorityOf(object),
    assignee: text("assignee"),
    owner: text("owner"),
    estimated_minutes: estimateOf(object),
    external_ref: text("external_ref"),
    spec_id: text("spec_id"),
    defer_until: optionalTime("defer_until"),
    metadata:
      (object.metadata ?? null) === null ? "" : limited("metadata", compactJson(membersOf(line).get("metadata") ?? "")),
    deliver: deliverOf(object),
    report: text(keyInFile("report")),
    created_by: text("created_by"),
    created_at: timeOf(object, "created_at"),
    started_at: optionalTime("started_at"),
    updated_at: timeOf(object, "updated_at"),
    closed_at: optionalTime("closed_at"),
    close_reason: text("close_reason"),
    flags: FLAGS.filter((flag) => flagOf(object, flag)).join(","),
  };
  if (values.status === TOMBSTONE) return { id, values, labels: [], edges: [], comments: [] };
  if (values.title.trim() === "") throw new LineError("has no title");

  const labels = listOf(object, "labels", MAX_LABELS).map((label) => textOf({ label }, "label"));
  const edges = listOf(object, "dependencies", MAX_EDGES)
    .filter((item) => !hasEmptyTarget(item))
    .map((item) => edgeOf(item, id));
  return {
    id,
    values,
    labels: [...new Set(labels)],
    edges: [...new Map(edges.map((edge) => [edgeIdentity(edge), edge])).values()],
    comments: listOf(object, "comments", Number.POSITIVE_INFINITY).map(commentOf),
  };
}

export function edgeOf(item: unknown, issue_id: string): Edge {
  const depends_on_id = isJsonObject(item) ? textOf(item, "depends_on_id", "id").trim() : "";
  if (!isJsonObject(item) || depends_on_id === "") throw new LineError("has a dependency with no depends_on_id");
  const type = textOf(item, "type") || "blocks";
  const any_children = type === "waits-for" && gateOf(item.metadata) === "any-children";
  const origin = {
    created_at: timeOf(item, "created_at").replace(ZERO_TIME, ""),
    created_by: textOf(item, "created_by"),
  };
  return {
    issue_id,
    depends_on_id,
    type,
    any_children,
    far_repository_id: "",
    source: "",
    expects_target: false,
    ...origin,
  };
}

/** An edge's metadata is JSON inside a string. */
function gateOf(metadata: unknown): unknown {
  try {
    const value: unknown = typeof metadata === "string" ? JSON.parse(metadata) : metadata;
    return isJsonObject(value) ? value.gate : undefined;
  } catch {
    return undefined;
  }
}

function commentOf(item: unknown): Comment {
  if (!isJsonObject(item)) throw new LineError("has a comment that is not an object");
  return {
    author: textOf(item, "author"),
    text: textOf(item, "text", "comment"),
    created_at: timeOf(item, "created_at"),
  };
}

/** A lone surrogate has no UTF-8 form, so it becomes U+FFFD. The stored line keeps the original for export. */
function textOf(object: JsonObject, field: string, limit = field): string {
  const value = object[field] ?? "";
  if (typeof value !== "string") throw new LineError(`has a value for ${field} that is not a string`);
  return limited(limit, value.toWellFormed());
}

function limited(field: string, value: string): string {
  const problem = describeOverLimit(field, value);
  if (problem) throw new LineError(`is too large (its ${problem})`, "too_large");
  return value;
}

function timeOf(object: JsonObject, field: string): string {
  const text = textOf(object, field);
  const time = text === "" ? "" : readTime(text);
  if (time === undefined) throw new LineError(`has ${quote(text)} for ${field}, which is not an RFC 3339 time`);
  return time;
}

function priorityOf({ priority }: JsonObject): string {
  const spelled = typeof priority === "string" ? priority : JSON.stringify(priority ?? 0);
  const level = readPriority(spelled);
  if (level === undefined) throw new LineError(`has the priority ${quote(spelled)}, which is not one from 0 to 4`);
  return String(level);
}

function deliverOf(object: JsonObject): string {
  const key = keyInFile("deliver");
  const spelled = textOf(object, key);
  const deliver = readDeliver(spelled);
  if (deliver === undefined)
    throw new LineError(`has ${quote(spelled)} for ${key}, which is not change, plan or report`);
  return deliver;
}

function estimateOf({ estimated_minutes: minutes }: JsonObject): string {
  const spelled = typeof minutes === "string" ? minutes : JSON.stringify(minutes ?? undefined);
  if (spelled === undefined || spelled === "") return "";
  if (/^\d{1,15}$/.test(spelled)) return String(Number(spelled));
  throw new LineError(`has ${quote(spelled)} for estimated_minutes, which is not a whole number`);
}

function flagOf(object: JsonObject, flag: string): boolean {
  const value = object[flag] ?? false;
  if (typeof value === "boolean") return value;
  throw new LineError(`has a value for ${flag} that is neither true nor false`);
}

function listOf(object: JsonObject, field: string, max: number): unknown[] {
  const value = object[field] ?? [];
  if (!Array.isArray(value)) throw new LineError(`has a value for ${field} that is not a list`);
  if (value.length > max) throw new LineError(`has over ${max.toLocaleString("en")} ${field}`, "too_large");
  return value;
}
