import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { keyOf } from "../model/rows/keys.js";
import { blankIssue, blankRepository, blankTexts } from "./blank-rows.js";
import { type Direction, EdgeRows, otherEnd } from "./caches/edge-cache.js";
import { JobRows } from "./caches/job-cache.js";
import { VersionedRows } from "./caches/versioned-cache.js";
import type { Reader } from "./reader.js";
import type { EdgeRow, IssueRow, RepositoryRow, TextsRow } from "./tables.js";

/** An edge, and the node that it leads to. */
export interface Neighbour {
  readonly edge: EdgeRow;
  readonly issue: IssueRow;
}

/** One repository's views inside one transaction, loaded as they are asked for. Reads and commands both use it. */
export class TrackerState {
  readonly repositories: VersionedRows<"repositories">;
  readonly idCounters: VersionedRows<"id_counters">;
  readonly issues: VersionedRows<"issues">;
  readonly texts: VersionedRows<"issue_texts">;
  readonly words: VersionedRows<"issue_words">;
  readonly edges: EdgeRows;
  readonly records: VersionedRows<"records">;
  readonly memories: VersionedRows<"memories">;
  readonly tags: VersionedRows<"tags">;
  readonly jobs: JobRows;
  readonly runs: VersionedRows<"runs">;

  constructor(
    readonly reader: Reader,
    readonly repositoryId: string,
  ) {
    this.repositories = new VersionedRows(reader, "repositories");
    this.idCounters = new VersionedRows(reader, "id_counters");
    this.issues = new VersionedRows(reader, "issues");
    this.texts = new VersionedRows(reader, "issue_texts");
    this.words = new VersionedRows(reader, "issue_words");
    this.edges = new EdgeRows(reader);
    this.records = new VersionedRows(reader, "records");
    this.memories = new VersionedRows(reader, "memories");
    this.tags = new VersionedRows(reader, "tags");
    this.jobs = new JobRows(reader);
    this.runs = new VersionedRows(reader, "runs");
  }

  key(id: string): string {
    return keyOf(this.repositoryId, id);
  }

  async repository(): Promise<RepositoryRow> {
    return (await this.repositories.get(this.repositoryId)) ?? blankRepository(this.repositoryId);
  }

  /** The issue that a caller named. */
  async issue(id: string): Promise<IssueRow> {
    this.repositories.expect([this.repositoryId]);
    if (this.issues.expect([this.key(id.trim())])) this.texts.expect([this.key(id.trim())]);
    const issue = await this.issues.get(this.key(id.trim()));
    if (issue?.live) return issue;
    if (id.trim() === "") throw new Refusal("invalid_argument", "No issue is named: give its id.", { field: "id" });
    throw issueNotFound(id);
  }

  /** A node whose key has been loaded. It is blank if no row has that key. */
  node(key: string): IssueRow {
    return this.issues.loaded(key) ?? blankIssue(key);
  }

  async textsOf(issue: IssueRow): Promise<TextsRow> {
    return (issue.version > 0 ? await this.texts.get(issue.key) : undefined) ?? blankTexts(issue.key);
  }

  /** Each issue's neighbours in one direction, by its key. It takes two queries at most, however many there are. */
  async neighbours(
    issues: readonly IssueRow[],
    direction: Direction,
    follows: (edge: EdgeRow) => boolean = () => true,
  ): Promise<Map<string, Neighbour[]>> {
    await this.edges.loadAround(issues, direction);
    const edges = issues.map(({ key }) => [key, this.edges.around(key, direction).filter(follows)] as const);
    await this.issues.load(edges.flatMap(([, some]) => some.map((edge) => otherEnd(edge, direction))));
    return new Map(
      edges.map(([key, some]) => [key, some.map((edge) => ({ edge, issue: this.node(otherEnd(edge, direction)) }))]),
    );
  }

  async neighboursOf(
    issue: IssueRow,
    direction: Direction,
    follows?: (edge: EdgeRow) => boolean,
  ): Promise<Neighbour[]> {
    return (await this.neighbours([issue], direction, follows)).get(issue.key) ?? [];
  }
}

export function issueNotFound(id: string): Refusal {
  return new Refusal("issue_not_found", `There is no issue ${quote(id)}: find its id by listing or searching.`, { id });
}
