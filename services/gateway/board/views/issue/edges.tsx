import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge, Person, Priority, Progress } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form } from "../../components/form.js";
import { displayStatus, HIDDEN_ID, IssueLink } from "../../components/issue-link.js";
import { ErrorMessage } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { IssueInput } from "../../components/suggesting-input.js";
import { Link } from "../../routing/route.js";
import { NewIssueForm } from "./new-issue-form.js";

type IssueResponse = ApiResponse<"TrackerService/GetIssue">;

/** Each edge type's label, as seen from its `from` issue and from its `to` issue. */
const EDGE_LABELS: ReadonlyMap<string, readonly [out: string, into: string]> = new Map([
  ["blocks", ["Blocked by", "Blocks"]],
  ["parent-child", ["Part of", "Parent of"]],
  ["related", ["Related to", "Related to"]],
  ["discovered-from", ["Found in", "Led to"]],
  ["duplicates", ["Duplicates", "Duplicated by"]],
]);

const outgoingLabel = (type: string): string => EDGE_LABELS.get(type)?.[0] ?? type;
const incomingLabel = (type: string): string => EDGE_LABELS.get(type)?.[1] ?? `${type} from`;

export function Subtasks({ response }: { response: IssueResponse }): ReactNode {
  const { issue, is_epic, subtasks, subtask_done, subtask_total } = response;
  const { canWrite } = useRepository();
  if (!issue || (subtask_total === 0 && !(is_epic && canWrite))) return null;
  return (
    <section aria-label="Subtasks">
      <h2 className="line">
        Subtasks
        {subtask_total > 0 && (
          <>
            {" "}
            <span className="quiet">
              {subtask_done} of {subtask_total} done
            </span>
            <Progress done={subtask_done} total={subtask_total} />
          </>
        )}
      </h2>
      <Rows items={subtasks}>
        {(subtask) => (
          <li key={subtask.id}>
            <IssueLink id={subtask.id} title={subtask.title} status={displayStatus(subtask)} />
            <Person name={subtask.assignee} />
            <Priority priority={subtask.priority} />
          </li>
        )}
      </Rows>
      {canWrite && (
        <div className="buttons">
          <Disclosure Icon={Plus} label="Add child">
            {(close) => <NewIssueForm epic={{ id: issue.id, lastChild: subtasks.at(-1)?.id }} close={close} />}
          </Disclosure>
          {subtask_total > 0 && (
            <Link to={{ parent: issue.id }} className="button">
              Show on the board
            </Link>
          )}
        </div>
      )}
    </section>
  );
}

export function Edges({ id, response }: { id: string; response: IssueResponse }): ReactNode {
  const { canWrite } = useRepository();
  const removal = useWrite("TrackerService/RemoveEdge");
  const undoing = useWrite("TrackerService/AddEdge");
  const [removed, setRemoved] = useState<{ from: string; to: string; type: string }>();
  const remove = (
    edge: NonNullable<typeof removed>,
    { issue_id, status }: IssueResponse["depends_on"][number],
  ): void => {
    // These edges cannot be added again as they were: the target is unknown, or the response lacks `any_children`.
    const canUndo = issue_id !== HIDDEN_ID && status !== "missing" && edge.type !== "waits-for";
    removal.send(edge, () => setRemoved(canUndo ? edge : undefined));
  };
  const isInOtherRepository = (other: string): boolean => other === HIDDEN_ID || other.includes("#");
  const edges = [
    ...response.depends_on.map((link) => ({ link, from: id, to: link.issue_id, label: outgoingLabel(link.type) })),
    ...response.depended_on_by
      .filter((link) => link.type !== "parent-child" || isInOtherRepository(link.issue_id))
      .map((link) => ({ link, from: link.issue_id, to: id, label: incomingLabel(link.type) })),
  ];
  if (edges.length === 0 && !removed) return null;
  return (
    <section aria-label="Links">
      <h2>Links</h2>
      <Rows items={edges}>
        {({ link, from, to, label }, index) => (
          <li key={index}>
            <span className="relation quiet">{label}</span>
            <IssueLink id={link.issue_id} title={link.title} status={displayStatus(link)} />
            {link.status === "missing" && <Badge tone="red">Missing</Badge>}
            {/* An edge can be removed only in the repository of its `from` issue. */}
            {canWrite && (from === id || !isInOtherRepository(from)) && (
              <Button
                Icon={X}
                className="plain"
                aria-label={`Remove the link with ${link.issue_id}`}
                onClick={() => remove({ from, to, type: link.type }, link)}
              />
            )}
          </li>
        )}
      </Rows>
      {removed && canWrite && (
        <output className="buttons quiet">
          Removed the link with {removed.from === id ? removed.to : removed.from}.
          <Button label="Undo" onClick={() => undoing.send(removed, () => setRemoved(undefined))} />
        </output>
      )}
      <ErrorMessage error={removal.error ?? undoing.error} />
    </section>
  );
}

const RELATIONS = [
  ...[...EDGE_LABELS].map(([type, [label]]) => ({ type, label, isOutgoing: true })),
  { type: "blocks", label: "Blocks", isOutgoing: false },
  { type: "parent-child", label: "Parent of", isOutgoing: false },
];

export function LinkForm({ id, close }: { id: string; close(): void }): ReactNode {
  const write = useWrite("TrackerService/AddEdge");
  const [typed, setTyped] = useState("");
  const link = ({ relation }: Record<string, string>): void => {
    const { type, isOutgoing } = RELATIONS.find(({ label }) => label === relation) ?? {};
    const other = typed.trim();
    write.send(isOutgoing ? { type, from: id, to: other } : { type, from: other, to: id }, close);
  };
  return (
    <Form action="Add link" write={write} onSubmit={link} onCancel={close}>
      <div className="columns">
        <label>
          Relation
          <select name="relation">
            {RELATIONS.map(({ label }) => (
              <option key={label}>{label}</option>
            ))}
          </select>
        </label>
        {/* biome-ignore lint/a11y/noLabelWithoutControl: `IssueInput` renders the input. */}
        <label>
          Other issue <IssueInput required value={typed} onChange={({ target }) => setTyped(target.value)} />
        </label>
      </div>
    </Form>
  );
}
