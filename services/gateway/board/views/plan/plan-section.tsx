import "./plan.css";
import { Pencil } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { useRead } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse, GraphEdge, GraphNode, PlannedIssue } from "../../api/types.js";
import { Badge, humanize, Priority, TypeIcon } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { IssueLink } from "../../components/issue-link.js";
import { Markdown } from "../../components/markdown.js";
import { ErrorMessage } from "../../components/query-status.js";
import { JobControls } from "../fleet/job-controls.js";
import { Diagram } from "../graph/graph-view.js";
import { draw } from "../graph/layout.js";
import { PlanEditor } from "./plan-editor.js";

type Duplicates = NonNullable<ApiResponse<"FleetService/GetPlan">["plan"]>["duplicates"];

/** Shows the plan that waits for approval on an issue, if one does. */
export function PlanSection({ id }: { id: string }): ReactNode {
  const { canWrite } = useRepository();
  const { data, error } = useRead("FleetService/GetPlan", { id });
  const [isEditing, setEditing] = useState(false);
  if (!data?.plan || data.state !== "waiting" || data.issue_id !== id) return <ErrorMessage error={error} />;
  const { plan, digest, summary, edited_by, run_id } = data;
  return (
    <section className="plan" aria-label="Proposed plan">
      <h2>Proposed plan</h2>
      <p className="quiet">
        None of these issues exists until the plan is approved.{edited_by && ` ${edited_by} has edited it.`}
      </p>
      <Markdown text={summary} />
      {isEditing ? (
        <PlanEditor id={run_id} issues={plan.issues} digest={digest} close={() => setEditing(false)} />
      ) : (
        <>
          <ol className="panel">
            {plan.issues.map((issue) => (
              <Proposed key={issue.key} issue={issue} duplicates={plan.duplicates} />
            ))}
          </ol>
          <PlanGraph nodes={data.nodes} edges={data.edges} />
          <div className="buttons">
            <JobControls id={run_id} needs="approval" digest={digest} />
            {canWrite && <Button Icon={Pencil} label="Edit the plan" onClick={() => setEditing(true)} />}
          </div>
        </>
      )}
    </section>
  );
}

function Proposed({ issue, duplicates }: { issue: PlannedIssue; duplicates: Duplicates }): ReactNode {
  const { key, fields, labels, parent, depends_on } = issue;
  const { title, issue_type, priority, description, acceptance_criteria = "", ...others } = fields ?? {};
  const criteria = acceptance_criteria.split("\n").filter((line) => line.trim() !== "");
  const facts = Object.entries({ part_of: parent, after: depends_on.join(", "), ...others }).flatMap(([name, value]) =>
    value ? `${humanize(name)}: ${typeof value === "string" ? value : JSON.stringify(value)}` : [],
  );
  return (
    <li>
      <p className="line">
        <TypeIcon type={issue_type || "task"} />
        <bdi className="id">{key}</bdi>
        <strong dir="auto">{title}</strong>
        {priority && <Priority priority={priority.replace(/^p/i, "")} />}
        {labels.map((label) => (
          <Badge key={label}>{label}</Badge>
        ))}
      </p>
      {facts.length > 0 && <p className="quiet">{facts.join(" · ")}</p>}
      {description && <Markdown text={description} />}
      <Markdown text={criteria.map((line) => `- ${line.replace(/^\s*[-*]\s+/, "")}`).join("\n")} />
      {duplicates
        .filter((twin) => twin.key === key)
        .map((twin) => (
          <p key={twin.id} className="callout amber">
            Likely a duplicate of <IssueLink id={twin.id} title={twin.title} />
          </p>
        ))}
    </li>
  );
}

function PlanGraph({ nodes, edges }: { nodes: readonly GraphNode[]; edges: readonly GraphEdge[] }): ReactNode {
  const drawing = useMemo(() => edges.length > 0 && draw(nodes, edges), [nodes, edges]);
  return drawing && <Diagram drawing={drawing} isPlan />;
}
