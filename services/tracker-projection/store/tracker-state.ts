import { quote, Refusal } from "../../../libs/contracts/refusal.js";
import { invalidField } from "../model/arguments.js";
import { type Direction, type EdgeRow, type Neighbour, otherEnd } from "../model/rows/edge.js";
import { type ExtraWordRow, IssueRow, type PastExpiryRow, TextsRow } from "../model/rows/issue.js";
import { keyOf } from "../model/rows/keys.js";
import { RepositoryRow } from "../model/rows/repository.js";
import { EdgeCache } from "./caches/edge-cache.js";
import { JobCache } from "./caches/job-cache.js";
import { MirrorIndex } from "./caches/mirror-index.js";
import { Reader } from "./caches/reader.js";
import { VersionedCache } from "./caches/versioned-cache.js";

/** One repository's rows within one transaction, loaded on demand and cached. Both reads and commands use it. */
export class TrackerState extends Reader {
  readonly repositories = new VersionedCache(this, "repositories");
  readonly idCounters = new VersionedCache(this, "id_counters");
  readonly issues = new VersionedCache(this, "issues");
  readonly texts = new VersionedCache(this, "issue_texts");
  readonly words = new VersionedCache(this, "issue_words");
  /** The rows of `extra_words` that are not written yet. */
  readonly newExtraWords: ExtraWordRow[] = [];
  /** The rows of `past_expiries` that are not written yet. */
  readonly newPastExpiries: PastExpiryRow[] = [];
  readonly edges = new EdgeCache(this);
  readonly mirrors = new MirrorIndex(this);
  readonly records = new VersionedCache(this, "records");
  readonly memories = new VersionedCache(this, "memories");
  readonly tags = new VersionedCache(this, "tags");
  readonly jobs = new JobCache(this);
  readonly runs = new VersionedCache(this, "runs");
  readonly plans = new VersionedCache(this, "plans");

  key(id: string): string {
    return keyOf(this.repositoryId, id);
  }

  async repository(): Promise<RepositoryRow> {
    return (await this.repositories.get(this.repositoryId)) ?? new RepositoryRow(this.repositoryId);
  }

  /** Returns the issue with an id that a caller gave, or throws `issue_not_found`. */
  async issue(id: string): Promise<IssueRow> {
    this.repositories.expect([this.repositoryId]);
    if (this.issues.expect([this.key(id.trim())])) this.texts.expect([this.key(id.trim())]);
    const issue = await this.issues.get(this.key(id.trim()));
    if (issue?.live) return issue;
    if (id.trim() === "") throw invalidField("id", "No issue is named: give its id.");
    throw issueNotFound(id);
  }

  /** Returns a node of the graph, or a blank node if the key has no row. It throws if the key has not been loaded. */
  node(key: string): IssueRow {
    return this.issues.loaded(key) ?? new IssueRow(key);
  }

  async textsOf(issue: IssueRow): Promise<TextsRow> {
    return (issue.version > 0 ? await this.texts.get(issue.key) : undefined) ?? new TextsRow(issue.key);
  }

  /** Maps each issue's key to its neighbours in one direction, in at most two queries for any number of issues. */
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
