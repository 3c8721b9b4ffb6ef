import type { OptionValues } from "../../framework/command.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { page } from "../../options/common.js";
import { issueFilter } from "../../options/issue-filter.js";
import type { LIST_OPTIONS, SEARCH_OPTIONS } from "../../options/reading.js";
import { truncateToWidth } from "../../terminal/width.js";
import { cardTable, pageFooter } from "../../views/cards.js";
import { count } from "../../views/text.js";

type SearchOptions = OptionValues<typeof SEARCH_OPTIONS>;

export async function list(invocation: Invocation<OptionValues<typeof LIST_OPTIONS>>): Promise<Report> {
  const { client, options, repository } = invocation;
  const request = {
    ...(await repository()),
    ...page(options),
    ref: options.ref,
    order: options.order,
    filter: issueFilter(options),
  };
  return report(await client.call("TrackerService/ListIssues", request), (shown, style) => {
    if (shown.table_total === 0)
      return 'No issues yet. Start with `muster capture "What is wrong"` or `muster import .beads`.';
    if (shown.total === 0) return `No match in ${count(shown.table_total, "issue")}.`;
    return [cardTable(shown.issues, style), pageFooter(shown, "issue", style)];
  });
}

export async function search({ args, client, options, repository }: Invocation<SearchOptions>): Promise<Report> {
  const request = {
    ...(await repository()),
    ...page(options),
    ref: options.ref,
    filter: issueFilter(options),
    q: args[0],
  };
  return report(await client.call("TrackerService/SearchIssues", request), (shown, style) => {
    if (shown.total === 0) return "No issue has those words. Try fewer, or `muster list -q TEXT` for part of a title.";
    const [headings, ...rows] = cardTable(shown.issues, style);
    const hits = shown.issues.map(({ title, excerpt }, index) => [
      rows[index],
      excerpt !== "" && excerpt !== title && style.dim(truncateToWidth(`    ${excerpt}`, style.columns)),
    ]);
    return [headings, hits, pageFooter(shown, "issue", style)];
  });
}
