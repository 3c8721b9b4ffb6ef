import type { RepositoryName } from "../../../client/repository.js";
import { Refusal } from "../../../contracts/refusal.js";
import { classify } from "../../../domain/triage/classify.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import { table } from "../../terminal/table.js";
import { localTime, nextPage } from "../../views/text.js";
import { addressOf } from "./inbox.js";

export function verdictText(decision: { verdict: string; role: string } | null): string {
  return decision?.role ? `${decision.verdict}, ${decision.role}` : (decision?.verdict ?? "");
}

export async function classifyReason({ options }: Invocation<{ reason?: string }>): Promise<Report> {
  return report(classify(options.reason ?? ""), verdictText);
}

export async function list(invocation: Invocation<PageOptions & { verdict?: string }>): Promise<Report> {
  const { client, options, repository } = invocation;
  const request = { ...(await repository()), verdict: options.verdict, ...page(options) };
  return report(await client.call("TriageService/ListNotifications", request), (answer, style) => {
    if (answer.notifications.length === 0) return "No notifications.";
    const rows = answer.notifications.map(({ notification, decision }) => {
      const { id = "", reason = "", actor = "", title = "" } = notification ?? {};
      return [style.id(id), verdictText(decision), reason, actor, title];
    });
    const headings = ["ID", "VERDICT", "REASON", "ACTOR", "TITLE"];
    return [table(rows, style, { headings }), nextPage(answer.next_page_token, style)];
  });
}

export async function explain(invocation: Invocation): Promise<Report> {
  const answer = await invocation.client.call("TriageService/ExplainNotification", await findNotification(invocation));
  return report(answer, ({ triaged }, style) => {
    if (!triaged?.notification || !triaged.decision) return undefined;
    const { notification, decision, dispatch_id, item_id } = triaged;
    const { id, title, reason, actor, timestamp, url } = notification;
    return [
      `${style.id(id)}  ${style.bold(title)}`,
      style.dim(`${reason}${actor && ` by ${actor}`}  ${localTime(timestamp)}  ${url}`),
      "",
      `${style.bold(verdictText(decision))}, by ${decision.decided_by}`,
      decision.steps.map((step) => `  ${step}`),
      dispatch_id !== "" && `Dispatch: ${style.id(dispatch_id)}`,
      item_id !== "" && `Inbox item: ${style.id(item_id)}`,
    ];
  });
}

/** Resolves the id of a notification, an inbox item or a dispatch. For a dispatch it takes the newest cause. */
async function findNotification({
  args: [id = ""],
  client,
  repository,
}: Invocation): Promise<RepositoryName & { id: string }> {
  if (/^i-[0-9a-f]{16}$/.test(id)) {
    const { item } = await client.call("TriageService/GetInboxItem", { id });
    if (item?.notification_id) return addressOf({ ...item, id: item.notification_id });
    throw new Refusal("not_found", `${id} came from no notification, so no rule decided it: see "muster inbox ${id}".`);
  }
  const request = { ...(await repository()), id };
  if (!/^d-[0-9a-f]{16}$/.test(id)) return request;
  const { dispatch } = await client.call("TriageService/GetDispatch", { ...request, limit: 1 });
  return { ...request, id: dispatch?.causes.at(-1)?.notification_id ?? id };
}
