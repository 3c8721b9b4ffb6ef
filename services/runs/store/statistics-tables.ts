import type { Kysely } from "kysely";
import type { ChangeFacts } from "../model/statistics/change-facts.js";
import type { Counts } from "../model/statistics/counts.js";
import type { IssueFacts } from "../model/statistics/issue-facts.js";
import type { RunFacts } from "../model/statistics/run-facts.js";

/** `key` is `<repository id>/<id>`. */
export interface FactsRow<Facts> {
  readonly key: string;
  readonly repository_id: string;
  readonly facts: Facts;
}

/** The sums of one group in one period. */
export interface SumsRow {
  readonly key: string;
  readonly repository_id: string;
  readonly dimension: string;
  readonly name: string;
  readonly period: string;
  /** The time of the last thing that it counts, in milliseconds since 1970. */
  readonly last_at: number;
  readonly counts: Counts;
}

/** All of these come from the tracker's events, and a rebuild writes them again. */
export interface StatisticsTables {
  issue_facts: FactsRow<IssueFacts>;
  run_facts: FactsRow<RunFacts>;
  change_facts: FactsRow<ChangeFacts>;
  sums: SumsRow;
}

export type StatisticsDatabase = Kysely<StatisticsTables>;

export const STATISTICS_MIGRATION = `
  create table issue_facts (key text collate "C" primary key, repository_id text collate "C" not null, facts jsonb not null);
  create table run_facts (key text collate "C" primary key, repository_id text collate "C" not null, facts jsonb not null);
  create table change_facts (key text collate "C" primary key, repository_id text collate "C" not null, facts jsonb not null);

  create table sums (
    key text collate "C" primary key,
    repository_id text collate "C" not null,
    dimension text collate "C" not null,
    name text collate "C" not null,
    period text collate "C" not null,
    last_at bigint not null,
    counts jsonb not null
  );
  create index sums_by_period on sums (repository_id, dimension, name, period);
  create index sums_by_time on sums (repository_id, dimension, last_at, name) where period = 'all';
`;
