import { type RawBuilder, sql } from "kysely";
import type { TextsRow, WordsRow } from "../../model/rows/issue.js";
import type { VersionedName } from "../tables.js";

/**
 * How a table keeps its old versions without copying much that a change left alone. `restore` gives the same values as
 * a whole copy would.
 */
interface ThinPast<Row = never> {
  /** The past table's columns beside the row's own and `until`. */
  readonly extraColumns?: readonly string[];
  /** Returns the columns to store differently in a version that `next` replaces. */
  thin?(replaced: Row, next: Row): object;
  /** Expressions for columns of the row `stored`, as it was at a position. It names the same columns for past and current rows. */
  restore(at: number, isPast: boolean): Record<string, RawBuilder<unknown>>;
}

const LONG_TEXTS = ["description", "design", "acceptance_criteria", "notes", "metadata"] as const;
const MIN_SHARED_LENGTH = 256;

/** A long text is null in a version if the next version has the same text. */
const texts: ThinPast<TextsRow> = {
  thin(replaced, next) {
    const shared = LONG_TEXTS.filter(
      (name) => replaced[name].length >= MIN_SHARED_LENGTH && replaced[name] === next[name],
    );
    return Object.fromEntries(shared.map((name) => [name, null]));
  },
  restore(_at, isPast) {
    const textOf = (column: RawBuilder<unknown>): RawBuilder<unknown> => sql`coalesce(
      ${column},
      (select ${column} from issue_texts_past
       where key = stored.key and until > stored.until and ${column} is not null order by until limit 1),
      (select ${column} from issue_texts where key = stored.key))`;
    return Object.fromEntries(LONG_TEXTS.map((name) => [name, isPast ? textOf(sql.ref(name)) : sql.ref(name)]));
  },
};

const WORD_LISTS = ["words", "repeated_words"] as const;
const MIN_SHARED_WORDS = 100;

/** Long lists of words are null in a version that has, in `word_changes`, their few differences from the next one. */
const words: ThinPast<WordsRow> = {
  extraColumns: ["word_changes"],
  thin(replaced, next) {
    if (replaced.words.length < MIN_SHARED_WORDS) return {};
    const changeOf = (list: (typeof WORD_LISTS)[number]): { lost: string[]; gained: string[] } => ({
      lost: without(replaced[list], next[list]),
      gained: without(next[list], replaced[list]),
    });
    const word_changes = { words: changeOf("words"), repeated_words: changeOf("repeated_words") };
    const { lost, gained } = word_changes.words;
    return lost.length + gained.length < replaced.words.length / 2
      ? { words: null, repeated_words: null, word_changes }
      : {};
  },
  restore(_at, isPast) {
    const listOf = (name: string): RawBuilder<unknown> =>
      sql`coalesce(${sql.ref(name)}, past_words(key, until, ${sql.lit(name)}))`;
    return Object.fromEntries(WORD_LISTS.map((name) => [name, isPast ? listOf(name) : sql.ref(name)]));
  },
};

function without(list: readonly string[], others: readonly string[]): string[] {
  const excluded = new Set(others);
  return list.filter((word) => !excluded.has(word));
}

/**
 * A heartbeat makes no new version of an issue or a run. The expiry that it replaces goes to `past_expiries`. This
 * gives the fields to lay over the version's own, which are none if no heartbeat changed it after `at`.
 */
function expiryAt(at: number, ofRun: boolean, fields: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`coalesce((
    select case when since = stored.since then jsonb_build_object(${fields}) end from past_expiries
    where key = stored.key and of_run = ${sql.lit(ofRun)} and until > ${at} order by until limit 1
  ), '{}')`;
}

const issues: ThinPast = {
  restore: (at) => ({
    lease: sql`case when lease is not null
      then lease || ${expiryAt(at, false, sql`'ttl_ms', ttl_ms, 'expires_at', expires_at`)} end`,
  }),
};

const runs: ThinPast = {
  restore: (at) => ({
    run: sql`case when outcome = 'running' then run || ${expiryAt(at, true, sql`'expires_at', expires_at`)} else run end`,
  }),
};

export const THIN_PAST: Readonly<Record<string, ThinPast | undefined>> = {
  issue_texts: texts,
  issue_words: words,
  issues,
  runs,
} satisfies Partial<Record<VersionedName, ThinPast>>;
