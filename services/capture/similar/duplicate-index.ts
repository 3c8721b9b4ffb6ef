import type { Kysely } from "kysely";
import type { Logger } from "pino";
import type { FindSimilarRequest, FindSimilarResponse, SimilarIssue } from "../../../libs/contracts/index.js";
import { pageLimit } from "../../../libs/contracts/paging.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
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
    // A pool of its own, so that an index that is stuck cannot take the connections that captures need.
    this.#db = openDatabase({ url: context.databaseUrl, schema: context.name, logger: context.logger });
    context.onStop(() => this.#db.destroy());
    this.#logger = context.logger;
    this.follower = new Follower(context, this.#db, {
      name: "duplicate-index",
      source: tracker,
      handle: indexEvents,
      clear: clearIndex,
    });
  }

  /** Sees the caller's own writes, unless the index is far behind or the tracker is down. */
  async findSimilar(request: FindSimilarRequest, { repository }: Call): Promise<FindSimilarResponse> {
    const limit = pageLimit(request.limit, { defaultLimit: 5, max: 100 });
    if (request.text.trim() === "") {
      throw new Refusal("invalid_argument", "text is blank: give a title or a sentence to look for.", {
        field: "text",
      });
    }
    // The follower reports its own failures.
    const caughtUp = this.follower.catchUp(repository.id).catch(() => {});
    await within(CATCH_UP_WAIT_MS, caughtUp);
    return { similar: await searchIndex(this.#db, repository.id, request.text, limit) };
  }

  /** Gives what the index holds right now, or else nothing: a capture must not hang or fail for a suggestion. */
  async suggest(repositoryId: string, text: string, limit: number): Promise<SimilarIssue[]> {
    const search = searchIndex(this.#db, repositoryId, text, limit).catch((err: unknown) => {
      this.#logger.warn({ err }, "a capture goes without similar issues");
    });
    return (await within(SUGGESTION_WAIT_MS, search)) ?? [];
  }
}

/** Gives undefined if `work` takes longer, and lets it run on. */
function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  let timer: NodeJS.Timeout;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, ms, undefined);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
