import { X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { Link } from "../../../../../libs/contracts/index.js";
import type { JsonResponse } from "../../api/call.js";
import { useRead, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Badge, Person, Priority, Progress } from "../../components/badges.js";
import { useDraft } from "../../components/debounced-input.js";
import { Form } from "../../components/form.js";
import { HIDDEN, IssueLink, standingOf } from "../../components/issue-link.js";
import { Problem } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";

type Answer = JsonResponse<"TrackerService/GetIssue">;

/** How an edge reads from the issue that it leaves, and from the one that it reaches. */
const WORDS: ReadonlyMap<string, readonly [out: string, into: string]> = new Map([
  ["blocks", ["Blocked by", "Blocks"]],
  ["parent-child", ["Part of", "Parent of"]],
  ["related", ["Related to", "Related to"]],
  ["discovered-from", ["Found in", "Led to"]],
  ["duplicates", ["Duplicates", "Duplicated by"]],
]);

export function Subtasks({ answer: { subtasks, subtask_done, subtask_total } }: { answer: Answer }): ReactNode {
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
            <IssueLink id={subtask.id} title={subtask.title} standing={standingOf(subtask)} />
            <Person name={subtask.assignee} />
            <Priority priority={subtask.priority} />
          </li>
        )}
      </Rows>
    </section>
  );
}

export function Edges({ id, answer }: { id: string; answer: Answer }): ReactNode {
  const { canWrite } = useRepository();
  const removal = useWrite("TrackerService/RemoveEdge");
  const isFar = ({ issue_id }: Link): boolean => issue_id === HIDDEN || issue_id.includes("#");
  const edges = [
    ...answer.depends_on.map((link) => ({ link, from: id, to: link.issue_id, words: WORDS.get(link.type)?.[0] })),
    ...answer.depended_on_by
      .filter((link) => link.type !== "parent-child" || isFar(link))
      .map((link) => ({ link, from: link.issue_id, to: id, words: WORDS.get(link.type)?.[1] ?? `${link.type} from` })),
  ];
  if (edges.length === 0) return null;
  return (
    <section aria-label="Links">
      <h2>Links</h2>
      <Rows items={edges}>
        {({ link, from, to, words }, index) => (
          <li key={index}>
            <span className="relation quiet">{words ?? link.type}</span>
            <IssueLink id={link.issue_id} title={link.title} standing={standingOf(link)} />
            {link.status === "missing" && <Badge tone="red">Missing</Badge>}
            {/* An edge belongs to the repository of the issue that it leaves. */}
            {canWrite && (from === id || !isFar(link)) && (
              <button
                type="button"
                className="plain"
                aria-label={`Remove the link with ${link.issue_id}`}
                onClick={() => removal.send({ from, to, type: link.type })}
              >
                <X />
              </button>
            )}
          </li>
        )}
      </Rows>
      <Problem error={removal.error} />
    </section>
  );
}

const RELATIONS = [
  ...[...WORDS].map(([type, [words]]) => ({ type, words, isOut: true })),
  { type: "blocks", words: "Blocks", isOut: false },
  { type: "parent-child", words: "Parent of", isOut: false },
];

export function LinkForm({ id, close }: { id: string; close(): void }): ReactNode {
  const write = useWrite("TrackerService/AddEdge");
  const [q, setQ] = useState("");
  const [text, setText] = useDraft(q, setQ);
  const matches = useRead("TrackerService/ListIssues", { filter: { q }, limit: 8 }, { enabled: q.length > 2 });
  const listId = useId();
  const link = ({ relation }: Record<string, string>): void => {
    const { type, isOut } = RELATIONS.find(({ words }) => words === relation) ?? {};
    write.send(isOut ? { type, from: id, to: text.trim() } : { type, from: text.trim(), to: id }, close);
  };
  return (
    <Form action="Add link" write={write} onSubmit={link} onCancel={close}>
      <div className="columns">
        <label>
          Relation
          <select name="relation">
            {RELATIONS.map(({ words }) => (
              <option key={words}>{words}</option>
            ))}
          </select>
        </label>
        <label>
          Other issue
          <input
            required
            list={listId}
            placeholder="An id, or part of a title"
            value={text}
            onChange={({ target }) => setText(target.value)}
          />
        </label>
      </div>
      <datalist id={listId}>
        {matches.data?.issues.map((card) => (
          <option key={card.id} value={card.id} label={card.title} />
        ))}
      </datalist>
    </Form>
  );
}
