import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type PageOptions, page, type RefOption } from "../../options/common.js";
import { table } from "../../terminal/table.js";
import { historyLines } from "../../views/history.js";
import { localTime, nextPage } from "../../views/text.js";

export async function history(invocation: Invocation<PageOptions & RefOption>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const request = { ...(await repository()), ...page(options), id: args[0], ref: options.ref };
  return report(await client.call("TrackerService/ListHistory", request), ({ history, next_page_token }, style) => [
    historyLines(history, style),
    nextPage(next_page_token, style, "There are older entries."),
  ]);
}

export async function changes(invocation: Invocation<PageOptions & RefOption>): Promise<Report> {
  const { args, client, options, repository } = invocation;
  const request = { ...(await repository()), ...page(options), since: args[0], ref: options.ref };
  return report(await client.call("TrackerService/ListChanges", request), (shown, style) =>
    shown.changes.length === 0
      ? `Nothing has changed since position ${shown.since}.`
      : [
          historyLines(shown.changes, style, { ids: true }),
          nextPage(shown.next_page_token, style) || ["", style.dim(`From position ${shown.since} to ${shown.ref}.`)],
        ],
  );
}

export async function tag({ args, client, options, repository }: Invocation<RefOption>): Promise<Report> {
  const request = { ...(await repository()), tag: args[0], ref: options.ref };
  const answer = await client.call("TrackerService/CreateTag", request);
  return report(answer, ({ tag, ref }, style) => `Tagged position ${ref} as ${style.id(tag)}.`);
}

export async function tags({ client, options, repository }: Invocation<PageOptions>): Promise<Report> {
  const answer = await client.call("TrackerService/ListTags", { ...(await repository()), ...page(options) });
  return report(answer, ({ tags, next_page_token }, style) => {
    if (tags.length === 0) return "No tags. Create one with `muster tag NAME`.";
    const rows = tags.map((it) => [style.id(it.tag), it.ref, localTime(it.created_at), it.created_by]);
    return [table(rows, style, { headings: ["TAG", "POSITION", "CREATED", "BY"] }), nextPage(next_page_token, style)];
  });
}
