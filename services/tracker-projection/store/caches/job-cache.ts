import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import type { Reader } from "../reader.js";
import { wholeRows } from "../reader.js";
import type { JobRow } from "../tables.js";
import { VersionedRows } from "./versioned-cache.js";

/** Jobs, of which those that no issue stands for can also be found by their thread's address. */
export class JobRows extends VersionedRows<"jobs"> {
  readonly #keysByUrl = new Map<string, string>();
  #hasUnfinished = false;

  constructor(reader: Reader) {
    super(reader, "jobs");
  }

  /** The unfinished job of a thread that has no issue yet. A sync of any number of issues costs one query. */
  async withoutIssue(repositoryId: string, url: string): Promise<JobRow | undefined> {
    if (!this.#hasUnfinished) {
      const unfinished = this.reader
        .from("jobs")
        .$call(wholeRows("jobs"))
        .where("repository_id", "=", repositoryId)
        .where("listed_as", "is not", null);
      this.addLoaded(await unfinished.where("url", "<>", "").modifyEnd(FOR_CACHE).execute());
      this.#hasUnfinished = true;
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
