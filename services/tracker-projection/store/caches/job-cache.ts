import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import type { JobRow } from "../../model/rows/fleet.js";
import type { Reader } from "./reader.js";
import { VersionedCache } from "./versioned-cache.js";

/** A cache of jobs that is also indexed by the URL of their forge thread. */
export class JobCache extends VersionedCache<"jobs"> {
  readonly #keysByUrl = new Map<string, string>();
  #hasLoadedUnfinished = false;

  constructor(reader: Reader) {
    super(reader, "jobs");
  }

  /**
   * Finds a thread's unfinished job, if it has no issue yet. Only the first call runs a query, so large syncs stay
   * fast.
   */
  async withoutIssue(url: string): Promise<JobRow | undefined> {
    if (!this.#hasLoadedUnfinished) {
      const unfinished = this.reader.inRepository("jobs").where("listed_as", "is not", null).where("url", "<>", "");
      await this.fetch(unfinished.modifyEnd(FOR_CACHE));
      this.#hasLoadedUnfinished = true;
    }
    const key = this.#keysByUrl.get(url);
    const row = key === undefined ? undefined : this.loaded(key);
    return row?.listed_as && !row.job.issue_id ? row : undefined;
  }

  protected override cache(key: string, row: JobRow | undefined): void {
    super.cache(key, row);
    if (row?.url) this.#keysByUrl.set(row.url, key);
  }
}
