import { oneOf } from "../../../../libs/contracts/arguments.js";
import type { ListNotificationsResponse } from "../../../../libs/contracts/index.js";
import { VERDICTS } from "../../../../libs/domain/triage/classify.js";
import { type PageRequest, selectPage } from "../../../../libs/server/sql/select-page.js";
import type { TriageDatabase } from "../../store/tables.js";

export async function listNotifications(
  db: TriageDatabase,
  repositoryId: string,
  { verdict = "", ...request }: PageRequest & { verdict?: string },
): Promise<ListNotificationsResponse> {
  const query = db
    .selectFrom("notifications")
    .select(["position", "triaged"])
    .where("repository_id", "=", repositoryId)
    .$if(verdict !== "", (query) => query.where("verdict", "=", oneOf("verdict", verdict, VERDICTS)));
  const order = { by: "position", numeric: true, descending: true } as const;
  const { page, next_page_token } = await selectPage(query, request, order);
  return { notifications: page.map(({ triaged }) => triaged), next_page_token };
}
