import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { type FilterOptions, type PageOptions, page, type RefOption } from "../../options/common.js";
import { isFiltered, issueFilter } from "../../options/issue-filter.js";
import { cardTable, pageFooter } from "../../views/cards.js";

type ReadyOptions = FilterOptions & PageOptions & RefOption & Readonly<{ all: boolean; order?: string }>;

export async function ready({ client, options, repository }: Invocation<ReadyOptions>): Promise<Report> {
  const answer = await client.call("TrackerService/ReadyWork", {
    ...(options.all ? {} : await repository()),
    ...page(options),
    ref: options.ref,
    order: options.order,
    filter: issueFilter(options),
  });
  return report(answer, (shown, style) => {
    if (shown.total === 0) {
      return isFiltered(options)
        ? "No ready issue matches."
        : "Nothing is ready. `muster list` shows every issue, and `muster why ID` what holds one up.";
    }
    return [
      cardTable(shown.issues, style, { stateLabel: false, repository: options.all }),
      pageFooter(shown, "ready issue", style),
    ];
  });
}
