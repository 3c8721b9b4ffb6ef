import type { SimilarIssue } from "../../../contracts/index.js";
import type { Invocation } from "../../framework/invocation.js";
import { type Report, report } from "../../framework/report.js";
import { textOrStdin } from "../../io/read-input.js";
import type { Style } from "../../terminal/style.js";
import { table } from "../../terminal/table.js";
import { issueLine } from "../../views/cards.js";
import { indented, listSection, section } from "../../views/text.js";

type CaptureOptions = Readonly<{
  currentBehavior?: string;
  criterion: string[];
  deliver?: string;
  preview: boolean;
  separate: boolean;
}>;

export async function capture({ args, client, options, repository }: Invocation<CaptureOptions>): Promise<Report> {
  const { preview, separate } = options;
  const answer = await client.call("CaptureService/CaptureIssue", {
    ...(await repository()),
    problem: await textOrStdin(args[0]),
    current_behavior: await textOrStdin(options.currentBehavior),
    acceptance_criteria: options.criterion,
    deliver: options.deliver,
    preview,
    separate,
  });
  return report(answer, ({ outcome, issue, similar, dropped_criteria, commented }, style) => [
    outcome === "existing" && issueLine(preview ? "Would join" : "Already filed as", issue, style),
    commented &&
      `Your text ${preview ? "would become" : "became"} a comment on it. If this is another problem, add --separate.`,
    outcome === "created" &&
      (preview
        ? [`Would create: ${issue?.title}`, "", indented(issue?.description ?? "", style)]
        : issueLine("Created", issue, style)),
    listSection("Criteria left out, as an issue takes 12", dropped_criteria, style),
    section("Similar issues", table(similarRows(similar, style), style, { indent: "  " }), style),
  ]);
}

export async function similar({ args, client, options, repository }: Invocation<{ limit?: number }>): Promise<Report> {
  const request = { ...(await repository()), text: await textOrStdin(args[0]), limit: options.limit };
  return report(await client.call("CaptureService/FindSimilar", request), ({ similar }, style) =>
    similar.length === 0
      ? "No similar issues."
      : table(similarRows(similar, style), style, { headings: ["ID", "SCORE", "STATUS", "TITLE"] }),
  );
}

function similarRows(issues: readonly SimilarIssue[], style: Style): string[][] {
  return issues.map(({ id, score, status, title }) => [style.id(id), score.toFixed(2), status, title]);
}
