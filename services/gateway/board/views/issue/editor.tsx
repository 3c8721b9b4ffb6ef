import { type ReactNode, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import type { Claim, Issue } from "../../api/types.js";
import { humanize } from "../../components/badges.js";
import type { InputProps } from "../../components/debounced-input.js";
import { Form, TextField } from "../../components/form.js";
import { Options, PRIORITIES, useIssueOptions } from "../../components/options.js";
import { TEXT_FIELDS } from "./fields.js";

type Field = "title" | "status" | "issue_type" | "priority" | "assignee" | (typeof TEXT_FIELDS)[number][0];

/** Sends only the edited fields, so that concurrent changes to other fields are kept. */
export function Editor({ issue, claim, close }: { issue: Issue; claim: Claim | null; close(): void }): ReactNode {
  const write = useWrite("TrackerService/UpdateIssue");
  const { types, statuses } = useIssueOptions();
  const [original] = useState(issue);
  const [edits, setEdits] = useState<Partial<Record<Field, string>>>({});
  const control = (field: Field): InputProps => ({
    value: edits[field] ?? original[field],
    onChange: ({ target }) => setEdits({ ...edits, [field]: target.value }),
  });
  const select = (field: Field, label: string, values: readonly string[]): ReactNode => (
    <label>
      {label}
      <select {...control(field)}>
        <Options values={values} selected={original[field]} />
      </select>
    </label>
  );
  const edited = (Object.keys(edits) as Field[]).filter((field) => edits[field] !== original[field]);
  const conflicts = edited.filter((field) => issue[field] !== original[field] && issue[field] !== edits[field]);

  const save = ({ labels: lines = "" }: Record<string, string>): void => {
    const labels = lines.split(/\r?\n/).filter((label) => label.trim() !== "");
    const request = {
      id: issue.id,
      version: issue.version,
      fields: Object.fromEntries(edited.map((field) => [field, edits[field]])),
      add_labels: labels.filter((label) => !original.labels.includes(label)),
      remove_labels: original.labels.filter((label) => !labels.includes(label)),
    };
    if (edited.length + request.add_labels.length + request.remove_labels.length === 0) close();
    else write.send(request, close);
  };

  return (
    <Form
      action={conflicts.length > 0 ? "Overwrite their changes" : "Save"}
      write={write}
      onSubmit={save}
      onCancel={close}
    >
      <TextField label="Title" required {...control("title")} />
      <div className="columns">
        {!claim && original.category !== "closed" && select("status", "Status", statuses)}
        {select("issue_type", "Type", types)}
        <label>
          Priority
          <select {...control("priority")}>
            <Options values={PRIORITIES} prefix="P" />
          </select>
        </label>
        <TextField label="Assignee" {...control("assignee")} />
      </div>
      <div className="columns texts">
        {TEXT_FIELDS.map(([field, title]) => (
          <label key={field}>
            {title} <textarea {...control(field)} />
          </label>
        ))}
      </div>
      <label>
        Labels, one per line <textarea name="labels" defaultValue={original.labels.join("\n")} />
      </label>
      {conflicts.length > 0 && (
        <p className="callout amber" role="alert">
          Someone else has changed the {conflicts.map(humanize).join(" and the ")} meanwhile. The page shows their
          version.
        </p>
      )}
    </Form>
  );
}
