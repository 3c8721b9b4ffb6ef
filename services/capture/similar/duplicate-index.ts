import { setTimeout as delay } from "node:timers/promises";
import type { Kysely } from "kysely";
import type { Logger } from "pino";
import { invalid } from "../../../libs/contracts/arguments.js";
import type { FindSimilarRequest, FindSimilarResponse, SimilarIssue } from "../../../libs/contracts/index.js";
import { pageLimit } from "../../../libs/contracts/paging.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { Follower } from "../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { openDatabase } from "../../../libs/server/sql/database.js";
import type { CaptureTables } from "../tables.js";
import { clearIndex, indexEvents } from "./index-events.js";
import { searchIndex } from "./search-index.js";

const CATCH_UP_WAIT_MS = 3_000;
const SUGGESTION_WAIT_MS = 1_000;

/** Finds likely duplicates, in an index that follows the tracker's events. */
export class DuplicateIndex {
  readonly #db: Kysely<CaptureTables>;
  readonly #logger: Logger;
  readonly follower: Follower<CaptureTables>;

  constructor(context: ServiceContext, tracker: string) {
    // The index has its own pool, so that a slow index cannot use up the connections that captures need.
    this.#db = openDatabase({ url: context.databaseUrl, schema: context.name, logger: context.logger });
    context.onStop(() => this.#db.destroy());
    this.#logger = context.logger;
    this.follower = new Follower(context, this.#db, {
      name: "duplicate-index",
      service: tracker,
      handle: indexEvents,
      clear: clearIndex,
    });
  }

  /** The result includes the caller's own writes, unless the index is far behind or the tracker is down. */
  async findSimilar(request: FindSimilarRequest, { repository }: Call): Promise<FindSimilarResponse> {
    const limit = pageLimit(request.limit, { defaultLimit: 5, max: 100 });
    if (request.text.trim() === "") throw invalid("text", "is blank: give a title or a sentence to look for");
    // The follower reports its own failures.
    const caughtUp = this.follower.catchUp(repository.id).catch(() => {});
    await withTimeout(CATCH_UP_WAIT_MS, caughtUp);
    return { similar: await searchIndex(this.#db, repository.id, request.text, limit) };
  }

  /** Searches without catching up, and returns nothing on an error or a timeout, so that a capture never fails here. */
  async suggest(repositoryId: string, text: string, limit: number): Promise<SimilarIssue[]> {
    const search = searchIndex(this.#db, repositoryId, text, limit).catch((err: unknown) => {
      this.#logger.warn({ err }, "similar issues could not be found for a capture");
    });
    return (await withTimeout(SUGGESTION_WAIT_MS, search)) ?? [];
  }
}

/** Returns undefined if `work` takes longer than `ms`. The work is not cancelled. */
function withTimeout<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  return Promise.race([work, delay(ms, undefined, { ref: false })]);
}
