import type { JsonResponse } from "../../../client/json-methods.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Lines, type Report, report } from "../../framework/report.js";
import { type PageOptions, page } from "../../options/common.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { indented, localTime, nextPage, section } from "../../views/text.js";

type ListOptions = PageOptions & Readonly<{ all: boolean; state?: string }>;

export async function dispatches(invocation: Invocation<ListOptions>): Promise<Report> {
  const {
    args: [id],
    client,
    options,
    repository,
  } = invocation;
  if (id !== undefined) {
    const request = { ...(await repository()), id, ...page(options) };
    return report(await client.call("TriageService/GetDispatch", request), describe);
  }
  const request = { ...(options.all ? {} : await repository()), state: options.state, ...page(options) };
  return report(await client.call("TriageService/ListDispatches", request), (answer, style) => {
    if (answer.dispatches.length === 0)
      return options.state ? "No such dispatches." : "No dispatch is waiting or running.";
    const rows = answer.dispatches.map(({ id, state, role, repository, thread }) => [
      style.id(id),
      state,
      role,
      options.all ? repository : "",
      thread?.id ?? "",
      thread?.title ?? "",
    ]);
    const headings = ["ID", "STATE", "ROLE", "REPOSITORY", "THREAD", "TITLE"];
    return [table(rows, style, { headings }), nextPage(answer.next_page_token, style)];
  });
}

export async function cancel({ args, client, options, repository }: Invocation<{ reason?: string }>): Promise<Report> {
  const request = { ...(await repository()), id: args[0], ...options };
  const answer = await client.call("TriageService/CancelDispatch", request);
  return report(answer, ({ dispatch }, style) => dispatch && `Cancelled ${style.id(dispatch.id)}.`);
}

function describe(
  { dispatch, texts, next_page_token }: JsonResponse<"TriageService/GetDispatch">,
  style: Style,
): Lines {
  if (!dispatch?.thread) return undefined;
  const { id, state, outcome, role, thread, causes, queued_at, started_by, summary } = dispatch;
  const facts = [
    ["State", outcome ? `${state}, ${outcome}` : state],
    ["Role", role],
    ["Thread", `${thread.id}  ${thread.url}`],
    ["Conversation", thread.conversation_id],
    ["Causes", causes.map(({ reason, count }) => (count > 1 ? `${reason} (${count})` : reason)).join(", ")],
    ["Queued", localTime(queued_at)],
    ["Started by", started_by],
  ];
  return [
    `${style.id(id)}  ${style.bold(thread.title)}`,
    table(
      facts.filter(([, value]) => value),
      style,
      { whole: true },
    ),
    section("Summary", indented(summary, style), style),
    texts.map(({ author, created_at, trusted, text }) => [
      "",
      `${style.bold(author)}  ${style.dim(localTime(created_at))}${trusted ? "" : style.yellow("  untrusted")}`,
      indented(text, style),
    ]),
    nextPage(next_page_token, style),
  ];
}
