import { z } from "zod";
import { oneOf } from "../../../libs/contracts/arguments.js";
import type { ListNotificationsResponse } from "../../../libs/contracts/index.js";
import { pageLimit, readPageToken, toPage } from "../../../libs/contracts/paging.js";
import { VERDICTS } from "../../../libs/domain/triage/classify.js";
import type { TriageDatabase } from "../store/tables.js";

export async function listNotifications(
  db: TriageDatabase,
  repositoryId: string,
  { verdict = "", page_token, ...request }: { verdict?: string; limit?: number | undefined; page_token: string },
): Promise<ListNotificationsResponse> {
  const limit = pageLimit(request.limit);
  const rows = await db
    .selectFrom("notifications")
    .select(["position", "triaged"])
    .where("repository_id", "=", repositoryId)
    .where("position", "<", readPageToken(page_token, z.int()) ?? Number.MAX_SAFE_INTEGER)
    .$if(verdict !== "", (query) => query.where("verdict", "=", oneOf("verdict", verdict, VERDICTS)))
    .orderBy("position", "desc")
    .limit(limit + 1)
    .execute();
  const { page, next_page_token } = toPage(rows, limit, ({ position }) => position);
  return { notifications: page.map(({ triaged }) => triaged), next_page_token };
}
