import { type ChangeEvent, type ReactNode, useState } from "react";
import type { Claim } from "../../../../../libs/contracts/index.js";
import { useWrite } from "../../api/hooks.js";
import { spoken } from "../../components/badges.js";
import { Form } from "../../components/form.js";
import { Options } from "../../components/options.js";
import { PRIORITIES, useVocabulary } from "../../components/vocabulary.js";
import { type Issue, TEXTS } from "./fields.js";

type Field = "title" | "status" | "issue_type" | "priority" | "assignee" | (typeof TEXTS)[number][0];
type Control = { value: string; onChange(event: ChangeEvent<{ value: string }>): void };

/** Sends only the fields that were edited, so what others change meanwhile holds too. */
export function Editor({ issue, claim, close }: { issue: Issue; claim: Claim | null; close(): void }): ReactNode {
  const write = useWrite("TrackerService/UpdateIssue");
  const { types, statuses } = useVocabulary();
  const [opened] = useState(issue);
  const [edits, setEdits] = useState<Partial<Record<Field, string>>>({});
  const control = (field: Field): Control => ({
    value: edits[field] ?? opened[field],
    onChange: ({ target }) => setEdits({ ...edits, [field]: target.value }),
  });
  const edited = (Object.keys(edits) as Field[]).filter((field) => edits[field] !== opened[field]);
  const contested = edited.filter((field) => issue[field] !== opened[field] && issue[field] !== edits[field]);

  const save = ({ labels: lines = "" }: Record<string, string>): void => {
    const labels = lines.split(/\r?\n/).filter((label) => label.trim() !== "");
    const request = {
      id: issue.id,
      version: issue.version,
      fields: Object.fromEntries(edited.map((field) => [field, edits[field]])),
      add_labels: labels.filter((label) => !opened.labels.includes(label)),
      remove_labels: opened.labels.filter((label) => !labels.includes(label)),
    };
    if (edited.length + request.add_labels.length + request.remove_labels.length === 0) close();
    else write.send(request, close);
  };

  return (
    <Form action={contested.length > 0 ? "Save over theirs" : "Save"} write={write} onSubmit={save} onCancel={close}>
      <label>
        Title <input required {...control("title")} />
      </label>
      <div className="columns">
        {!claim && opened.category !== "closed" && (
          <label>
            Status
            <select {...control("status")}>
              <Options values={statuses} chosen={opened.status} />
            </select>
          </label>
        )}
        <label>
          Type
          <select {...control("issue_type")}>
            <Options values={types} chosen={opened.issue_type} />
          </select>
        </label>
        <label>
          Priority
          <select {...control("priority")}>
            <Options values={PRIORITIES} prefix="P" />
          </select>
        </label>
        <label>
          Assignee <input {...control("assignee")} />
        </label>
      </div>
      <div className="columns texts">
        {TEXTS.map(([field, title]) => (
          <label key={field}>
            {title} <textarea {...control(field)} />
          </label>
        ))}
      </div>
      <label>
        Labels, one on each line <textarea name="labels" defaultValue={opened.labels.join("\n")} />
      </label>
      {contested.length > 0 && (
        <p className="callout amber" role="alert">
          Somebody else has changed the {contested.map(spoken).join(" and the ")} meanwhile. The page shows their
          version.
        </p>
      )}
    </Form>
  );
}
