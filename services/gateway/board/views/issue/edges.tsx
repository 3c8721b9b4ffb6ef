import { X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { ApiResponse } from "../../api/types.js";
import { Badge, Person, Priority, Progress } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { useDebouncedInput } from "../../components/debounced-input.js";
import { Form, TextField } from "../../components/form.js";
import { displayStatus, HIDDEN_ID, IssueLink } from "../../components/issue-link.js";
import { ErrorMessage } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";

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
  const { subtasks, subtask_done, subtask_total } = response;
  if (subtask_total === 0) return null;
  return (
    <section aria-label="Subtasks">
      <h2 className="line">
        Subtasks
        <span className="quiet">
          {subtask_done} of {subtask_total} done
        </span>
        <Progress done={subtask_done} total={subtask_total} />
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
    </section>
  );
}

export function Edges({ id, response }: { id: string; response: IssueResponse }): ReactNode {
  const { canWrite } = useRepository();
  const removal = useWrite("TrackerService/RemoveEdge");
  const isInOtherRepository = (other: string): boolean => other === HIDDEN_ID || other.includes("#");
  const edges = [
    ...response.depends_on.map((link) => ({ link, from: id, to: link.issue_id, label: outgoingLabel(link.type) })),
    ...response.depended_on_by
      .filter((link) => link.type !== "parent-child" || isInOtherRepository(link.issue_id))
      .map((link) => ({ link, from: link.issue_id, to: id, label: incomingLabel(link.type) })),
  ];
  if (edges.length === 0) return null;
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
                onClick={() => removal.send({ from, to, type: link.type })}
              />
            )}
          </li>
        )}
      </Rows>
      <ErrorMessage error={removal.error} />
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
  const [q, setQ] = useState("");
  const [input] = useDebouncedInput(q, setQ);
  const matches = useRead("TrackerService/ListIssues", { filter: { q }, limit: 8 }, { enabled: q.length > 2 });
  const listId = useId();
  const link = ({ relation }: Record<string, string>): void => {
    const { type, isOutgoing } = RELATIONS.find(({ label }) => label === relation) ?? {};
    const other = input.value.trim();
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
        <TextField label="Other issue" required list={listId} placeholder="An id, or part of a title" {...input} />
      </div>
      <datalist id={listId}>
        {matches.data?.issues.map((card) => (
          <option key={card.id} value={card.id} label={card.title} />
        ))}
      </datalist>
    </Form>
  );
}
