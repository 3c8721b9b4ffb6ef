import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { oneOf } from "../../../libs/contracts/arguments.js";
import type { GetStatisticsRequest, GetStatisticsResponse } from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import { DIMENSIONS } from "../../../libs/domain/runs/statistics.js";
import type { Call } from "../../../libs/server/bus/call.js";
import { Follower } from "../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { openDatabase } from "../../../libs/server/sql/database.js";
import { toStatistics } from "../model/statistics/counts.js";
import { readSince } from "../model/statistics/groups.js";
import { projectStatistics } from "../store/project-statistics.js";
import { readSums } from "../store/read-sums.js";
import { clearStatistics } from "../store/statistics-state.js";
import type { StatisticsDatabase, StatisticsTables } from "../store/statistics-tables.js";
import { TRACKER } from "./context.js";

const CATCH_UP_WAIT_MS = 3_000;

/** The runs' statistics, which follow the tracker's events. */
export class RunStatistics {
  readonly #db: StatisticsDatabase;
  readonly follower: Follower<StatisticsTables>;

  constructor(context: ServiceContext) {
    // They have their own pool, so that catching up cannot use up the connections that transcripts need.
    this.#db = openDatabase({ url: context.databaseUrl, schema: context.name, logger: context.logger });
    context.onStop(() => this.#db.destroy());
    const options = { name: "statistics", service: TRACKER, handle: projectStatistics, clear: clearStatistics };
    this.follower = new Follower(context, this.#db, options);
  }

  /** The result includes the caller's own writes, unless it says that it is catching up. */
  async read(request: GetStatisticsRequest, { repository }: Call): Promise<GetStatisticsResponse> {
    const [by, since] = [oneOf("by", request.by, ["", ...DIMENSIONS]), readSince(request.since, Date.now())];
    const limit = pageLimit(request.limit, { defaultLimit: 50 });
    const after = readPageToken(request.page_token, z.tuple([z.int(), z.string()]));
    // The follower reports its own failures.
    const caughtUp = this.follower.catchUp(repository.id).then(
      () => true,
      () => false,
    );
    const isCurrent = await Promise.race([caughtUp, delay(CATCH_UP_WAIT_MS, false, { ref: false })]);

    const scope = { repositoryId: repository.id, since };
    const [total] = await readSums(this.#db, { ...scope, dimension: "total", limit: 1 });
    const rows = by ? await readSums(this.#db, { ...scope, dimension: by, limit: limit + 1, after }) : [];
    const { page, next_page_token } = toPage(rows, limit, ({ last_at, name }) => [last_at, name]);
    // A group is left empty if its only run has reported its model after its end.
    const counted = page.filter(({ counts }) => Object.keys(counts).length > 0);
    return {
      since,
      total: toStatistics("", "", total?.counts ?? {}),
      groups: counted.map(({ name, title, counts }) => toStatistics(name, title, counts)),
      next_page_token,
      catching_up: !isCurrent,
    };
  }
}
