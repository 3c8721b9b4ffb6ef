/** The compact form of the tools' results, for agents that pay for every byte that they read. */
import type { MethodName } from "../json-methods.js";
import type { JsonObject } from "./invoke.js";

/** The page size of a list, unless the agent gives a `limit`. */
export const COMPACT_LIMIT = 20;

const LISTS: readonly MethodName[] = ["TrackerService/ListIssues", "TrackerService/ReadyWork"];

/** These calls return an issue that the agent has just read or written, so they need only say what state it is in. */
const WRITES: readonly MethodName[] = [
  "TrackerService/UpdateIssue",
  "TrackerService/CloseIssue",
  "TrackerService/ReleaseIssue",
];
const STATE_FIELDS = ["id", "status", "ready", "version"];

/** An agent that claims an issue needs to know the work, and not who filed it when. `get_issue` has these. */
const NOT_IN_A_CLAIM = { category: null, created_by: null, created_at: null, started_at: null, updated_at: null };

/** Fields that repeat the request or another field, or that only the board and clients of beads trackers read. */
const OMITTED = new Set([
  "lane",
  "blocked_by",
  "blocks",
  "limit",
  "table_total",
  "walk_max",
  "tokens",
  "budget",
  "omitted",
]);

/** These are kept even when they are empty, because that is then the answer. */
const KEPT_EMPTY = new Set(["issue", "lease", "issues", "memories", "milestones", "changed"]);

export function compactRequest(path: MethodName, request: JsonObject): JsonObject {
  if (path === "TrackerService/Prime" && request.budget === undefined) return { ...request, brief: true };
  return LISTS.includes(path) ? { limit: COMPACT_LIMIT, ...request } : request;
}

/** Leaves out whole fields. A field that remains has its usual name and value, and no text is cut. */
export function compactResponse(path: MethodName, request: JsonObject, response: JsonObject): JsonObject {
  const parts: Record<string, unknown> = { ...response };
  const issue = response.issue as JsonObject;
  if (WRITES.includes(path)) parts.issue = pick(issue, STATE_FIELDS);
  if (path === "TrackerService/ClaimWork" && issue) parts.issue = { ...issue, ...NOT_IN_A_CLAIM };
  if (path === "CaptureService/CaptureIssue" && response.outcome === "created" && !request.preview) {
    parts.issue = pick(issue, ["title", ...STATE_FIELDS]);
  }
  if (path === "TrackerService/ReadyWork") {
    // Every one of these cards is open and ready.
    const implied = { ready: null, category: null, ...(Boolean(request.owner) && { repository: null }) };
    parts.issues = (response.issues as JsonObject[]).map((card) => ({ ...card, ...implied }));
  }
  if (path === "TrackerService/GetIssue") parts.history = historyWithoutComments(response);
  return withoutEmptyFields(parts);
}

function pick(object: JsonObject, fields: readonly string[]): JsonObject {
  return Object.fromEntries(fields.map((field) => [field, object[field]]));
}

/** Removes the history entries whose text is in `comments` too. */
function historyWithoutComments({ history, comments }: JsonObject): JsonObject[] {
  const texts = new Set((comments as JsonObject[]).map(({ text }) => text));
  return (history as JsonObject[]).filter(({ kind, text }) => kind !== "comment" || !texts.has(text));
}

function withoutEmptyFields(message: JsonObject): JsonObject {
  const entries = Object.entries(message).flatMap(([field, value]): [string, unknown][] => {
    // The keys and values of these two are the user's own.
    if (field === "metadata" || field === "ids") return value === null ? [] : [[field, value]];
    const isEmpty = value === null || value === "" || value === false || (Array.isArray(value) && value.length === 0);
    return OMITTED.has(field) || (isEmpty && !KEPT_EMPTY.has(field)) ? [] : [[field, compactValue(value)]];
  });
  return Object.fromEntries(entries);
}

function compactValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(compactValue);
  return typeof value === "object" && value !== null ? withoutEmptyFields(value as JsonObject) : value;
}
