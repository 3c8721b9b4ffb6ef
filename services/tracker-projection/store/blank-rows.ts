import { Job, Run } from "../../../libs/contracts/index.js";
import type { Table } from "../../../libs/server/sql/row-statements.js";
import { keyOf, partsOf } from "../model/rows/keys.js";
import type {
  IssueRow,
  JobRow,
  MemoryRow,
  RepositoryRow,
  RunRow,
  TextsRow,
  VersionedRow,
  VersionedTables,
  WordsRow,
} from "./tables.js";

/** What each view holds for a key before any event has spoken of it. */

export function rowOf(key: string): VersionedRow {
  return { key, repository_id: partsOf(key).repositoryId, since: 0 };
}

export function blankRepository(id: string): RepositoryRow {
  const settings = { statuses: {}, types: [], require_criteria: false, stale_after_days: 90 };
  return {
    key: id,
    repository_id: id,
    since: 0,
    settings,
    open: 0,
    in_progress: 0,
    closed: 0,
    ready: 0,
    last_created: 0,
    fleet: null,
  };
}

export function blankIssue(key: string): IssueRow {
  const { id, repositoryId, farRepositoryId } = partsOf(key);
  return {
    key,
    repository_id: repositoryId,
    since: 0,
    id,
    live: false,
    version: 0,
    title: "",
    status: "",
    category: "open",
    issue_type: "",
    priority: 0,
    assignee: "",
    owner: "",
    created_by: "",
    labels: [],
    estimated_minutes: "",
    external_ref: "",
    spec_id: "",
    defer_until: "",
    created_at: "",
    started_at: "",
    updated_at: "",
    closed_at: "",
    flags: [],
    subscribers: [],
    has_criteria: false,
    match_key: null,
    lease: null,
    deferring: false,
    far_key: farRepositoryId ? keyOf(farRepositoryId, id) : null,
    far_state: null,
    own_edits: null,
    origin: null,
    job: null,
    edges_out: 0,
    edges_in: 0,
    tallies: {},
    blocked: false,
    ready: false,
    claimable: false,
    impact: 0,
    lane: 0,
    rank: "",
    due_at: null,
  };
}

export function blankTexts(key: string): TextsRow {
  return {
    ...rowOf(key),
    description: "",
    design: "",
    acceptance_criteria: "",
    notes: "",
    close_reason: "",
    metadata: "",
  };
}

export function blankWords(key: string): WordsRow {
  return { ...rowOf(key), needle: "", trigrams: [], words: [], title_words: [], repeated_words: [], comment_words: [] };
}

export function blankMemory(key: string): MemoryRow {
  const revision = { revised_position: 0, revised_at: "", revised_by: "" };
  return {
    ...rowOf(key),
    slug: partsOf(key).id,
    live: false,
    text: "",
    ...revision,
    record: "",
    contested: false,
    edited: false,
  };
}

export function blankJob(key: string): JobRow {
  return {
    ...rowOf(key),
    job: Job.fromPartial({ id: partsOf(key).id, state: "idle" }),
    url: "",
    expired_runs: 0,
    dispatch_mark: "",
    done_dispatch: "",
    listed_as: null,
    pull_key: null,
    due_at: null,
  };
}

export function blankRun(key: string): RunRow {
  return {
    ...rowOf(key),
    job_key: "",
    position: 0,
    outcome: "",
    run: Run.fromPartial({ id: partsOf(key).id }),
    log: "",
    lease_hash: "",
    ttl_ms: 0,
    back_off_ms: 0,
    revocation: "",
    due_at: null,
  };
}

const SAMPLES: VersionedTables = {
  repositories: blankRepository(""),
  id_counters: { ...rowOf(""), highest: "" },
  issues: blankIssue(""),
  issue_texts: blankTexts(""),
  issue_words: blankWords(""),
  edges: {
    ...rowOf(""),
    from_key: "",
    to_key: "",
    type: "",
    any_children: false,
    imported: false,
    source: "",
    expects_target: false,
    created_at: "",
    created_by: "",
  },
  records: { ...rowOf(""), record: "", contested_fields: [] },
  memories: blankMemory(""),
  tags: { ...rowOf(""), tag: "", position: 0, created_at: "", created_by: "" },
  jobs: blankJob(""),
  runs: blankRun(""),
};

/** Each table's columns are taken from a row, so that the compiler checks them. */
export const TABLES = Object.fromEntries(
  Object.entries(SAMPLES).map(([name, row]): [string, Table] => [name, { name, columns: Object.keys(row) }]),
) as Readonly<Record<keyof VersionedTables, Table>>;
