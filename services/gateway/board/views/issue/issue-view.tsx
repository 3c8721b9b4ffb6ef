import "./issue.css";
import type { ReactNode } from "react";
import { useRead } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge, humanize, Priority, TypeIcon } from "../../components/badges.js";
import { LinkedIds } from "../../components/linked-ids.js";
import { Markdown } from "../../components/markdown.js";
import { Loaded } from "../../components/query-status.js";
import { useRoute } from "../../routing/route.js";
import { Runs } from "../fleet/runs.js";
import { LANES } from "../lanes/lanes.js";
import { PlanSection } from "../plan/plan-section.js";
import { RoundCard } from "../reviews/round-card.js";
import { Actions } from "./actions.js";
import { Details } from "./details.js";
import { Edges, Subtasks } from "./edges.js";
import { currentDescription, TEXT_FIELDS } from "./fields.js";
import { History } from "./history.js";
import { WhyNotReady } from "./why-not-ready.js";

export function IssueView(): ReactNode {
  const { id = "" } = useRoute();
  const query = useRead("TrackerService/GetIssue", { id, ref: useRepository().ref });
  return (
    <Loaded query={query}>
      {(response) => (
        <LinkedIds texts={textsOf(response)}>
          <IssuePage response={response} />
        </LinkedIds>
      )}
    </Loaded>
  );
}

function textsOf({ issue, history }: ApiResponse<"TrackerService/GetIssue">): string[] {
  return [
    ...TEXT_FIELDS.map(([field]) => issue?.[field] ?? ""),
    issue?.report ?? "",
    ...history.map(({ text }) => text),
  ];
}

function IssuePage({ response }: { response: ApiResponse<"TrackerService/GetIssue"> }): ReactNode {
  const { ref } = useRepository();
  const { issue, claim } = response;
  if (!issue) return null;
  const texts = { ...issue, description: currentDescription(issue) };
  return (
    <article className="page issue">
      <header>
        <h2 dir="auto">{issue.title}</h2>
        <p className="line">
          <Badge tone={LANES.get(issue.lane)?.tone}>{LANES.get(issue.lane)?.title}</Badge>
          {issue.ready && <Badge tone="green">Ready</Badge>}
          {issue.deliver && <Badge tone="blue">Delivers a {issue.deliver}</Badge>}
          <Priority priority={issue.priority} />
          <TypeIcon type={issue.issue_type} />
          <span className="quiet">
            {issue.issue_type} · {humanize(issue.status)}
          </span>
        </p>
        <Actions issue={issue} claim={claim} openChildren={response.subtask_total - response.subtask_done} />
      </header>
      <div className="issue-body">
        {!issue.ready && issue.category === "open" && <WhyNotReady id={issue.id} />}
        {ref === "" && issue.deliver === "plan" && <PlanSection id={issue.id} />}
        {issue.report && (
          <section aria-label="Report">
            <h2>Report</h2>
            <Markdown text={issue.report} />
          </section>
        )}
        {TEXT_FIELDS.map(
          ([field, title]) =>
            texts[field] && (
              <section key={field} aria-label={title}>
                <h2>{title}</h2>
                <Markdown text={texts[field]} />
              </section>
            ),
        )}
        <Subtasks response={response} />
        <Edges id={issue.id} response={response} />
        {ref === "" && <Runs issueId={issue.id} />}
        {ref === "" && <Verdicts id={issue.id} />}
        <History id={issue.id} response={response} />
      </div>
      <Details issue={issue} claim={claim} subscribers={response.subscribers} />
    </article>
  );
}

function Verdicts({ id }: { id: string }): ReactNode {
  const query = useRead("ReviewGateService/GetChange", { change: id });
  if (query.isPending || query.data?.rounds.length === 0) return null;
  return (
    <section aria-label="Verdicts">
      <h2>Verdicts</h2>
      <Loaded query={query}>
        {({ rounds }) =>
          rounds.map((round) => <RoundCard key={`${round.verdict?.digest} ${round.verdict?.change}`} round={round} />)
        }
      </Loaded>
    </section>
  );
}
