import { sql } from "kysely";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import type { Reader } from "./reader.js";

/** Finds the mirrors that other repositories have of issues. It does not see this transaction's unwritten mirrors. */
export class MirrorIndex {
  readonly #mirrors = new Map<string, string[]>();

  constructor(private readonly reader: Reader) {}

  async load(issueKeys: readonly string[]): Promise<void> {
    const keys = issueKeys.filter((key) => !this.#mirrors.has(key));
    if (keys.length === 0) return;
    const { rows } = await sql<{ key: string; far_key: string }>`
      select key, far_key from issues where far_key = any(${keys}) ${FOR_CACHE}`.execute(this.reader.trx);
    for (const key of keys) this.#mirrors.set(key, []);
    for (const { key, far_key } of rows) this.#mirrors.get(far_key)?.push(key);
  }

  /** Returns the keys of an issue's mirrors, or undefined if they have not been loaded. */
  of(issueKey: string): readonly string[] | undefined {
    return this.#mirrors.get(issueKey);
  }
}
