import type { IssueRecord } from "../../../libs/domain/beads/issue-record.js";
import { LineError, parseLine } from "../../../libs/domain/beads/parse-line.js";
import { ZERO_TIME } from "../../../libs/domain/issues/read-time.js";
import { NEVER_READY_TYPES, TOMBSTONE } from "../../../libs/domain/issues/vocabulary.js";
import { type Fault, itemOrFault } from "../model/fault.js";
import type { Dependency, Item, Ref, Status } from "../model/item.js";
import { readMetadata } from "../model/metadata.js";
import { type StatusMapping, statusOf } from "../model/status.js";

export const BEADS_STATUSES: StatusMapping = {
  open: "todo",
  blocked: "backlog",
  deferred: "backlog",
  pinned: "backlog",
  in_progress: "in-progress",
  hooked: "in-progress",
  in_review: "in-progress",
  closed: "done",
};

const BLOCKING_TYPES = ["blocks", "conditional-blocks", "waits-for"];

interface BeadsFile {
  /** Maps the id of each issue that is not deleted to its last line, and that line's index. */
  readonly issues: ReadonlyMap<string, { record: IssueRecord; index: number }>;
  /** The ids that have a tombstone. */
  readonly tombstones: ReadonlySet<string>;
  readonly faults: readonly Fault[];
}

/** An unreadable line could belong to any issue, so its fault keeps every item from being deleted. */
export function readLines(name: string, lines: readonly string[]): BeadsFile {
  const issues = new Map<string, { record: IssueRecord; index: number }>();
  const tombstones = new Set<string>();
  const faults: Fault[] = [];
  for (const [index, line] of lines.entries()) {
    try {
      const parsed = line.trim() === "" ? undefined : parseLine(line.trim());
      if (parsed?.kind !== "issue") continue;
      if (parsed.issue.values.status === TOMBSTONE) {
        issues.delete(parsed.issue.id);
        tombstones.add(parsed.issue.id);
      } else issues.set(parsed.issue.id, { record: parsed.issue, index });
    } catch (error) {
      if (!(error instanceof LineError)) throw error;
      const fault = `${name}, line ${index + 1} ${error.message}: correct or remove it.`;
      faults.push({ fault, key: "", isPrefix: true });
    }
  }
  return { issues, tombstones, faults };
}

interface ParseContext {
  readonly source: string;
  readonly name: string;
  readonly words: StatusMapping;
  readonly now: number;
  /** The items that are missing from the file, but are not deleted yet. */
  readonly kept: readonly Ref[];
}

/** An epic becomes a project, and its children become that project's tasks. */
export function toItems(
  { issues, faults }: BeadsFile,
  { source, name, words, now, kept }: ParseContext,
): (Item | Fault)[] {
  const keptKinds = new Map(kept.map(({ id, kind }) => [id, kind]));
  const refOf = (id: string): Ref => ({
    kind: keptKinds.get(id) ?? (issues.get(id)?.record.values.issue_type === "epic" ? "project" : "task"),
    id,
  });
  return [...issues.values()].map(({ record, index }) => {
    const { id, values, labels, edges } = record;
    const ref = refOf(id);
    return itemOrFault(ref, `${name}, line ${index + 1}`, () => {
      const parent = edges.find(
        ({ type, depends_on_id }) =>
          ref.kind === "task" && type === "parent-child" && refOf(depends_on_id).kind === "project",
      );
      const native = edges
        .filter((edge) => edge !== parent)
        .map(
          ({ type, depends_on_id }): Dependency => ({
            to: { source, ...refOf(depends_on_id) },
            kind: BLOCKING_TYPES.includes(type) ? "blocks" : "related",
            // The target may be on a line that cannot be read.
            dangling: faults.length === 0 && !issues.has(depends_on_id) && !keptKinds.has(depends_on_id),
          }),
        );
      return {
        ...readMetadata(values.metadata, { source, native, nativeAdvice: () => "add it with `bd dep add`" }),
        title: values.title,
        content: values.description,
        status: beadsStatus(record, words, now),
        labels: labels.map((label) => ({ id: label, name: label })),
        project: parent?.depends_on_id,
        created_at: values.created_at.replace(ZERO_TIME, ""),
        updated_at: values.updated_at.replace(ZERO_TIME, ""),
        priority: values.priority,
        handle: name,
      };
    });
  });
}

/** An open issue that beads would never call ready is in the backlog. */
export function beadsStatus({ values }: IssueRecord, words: StatusMapping, now: number): Status {
  const status = statusOf(values.status, words);
  const isNeverReady =
    values.flags !== "" || NEVER_READY_TYPES.includes(values.issue_type) || Date.parse(values.defer_until) > now;
  return status.category === "todo" && isNeverReady ? { ...status, category: "backlog" } : status;
}
