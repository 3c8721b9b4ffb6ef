import { type ReactNode, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import type { Claim, Issue } from "../../api/types.js";
import { humanize } from "../../components/badges.js";
import { splitCommas } from "../../components/comma-list.js";
import type { InputProps } from "../../components/debounced-input.js";
import { Form, TextField } from "../../components/form.js";
import { DELIVERABLES, Options, PRIORITIES, useFilterValues, useIssueOptions } from "../../components/options.js";
import { SuggestingInput } from "../../components/suggesting-input.js";
import { TEXT_FIELDS } from "./fields.js";

type Field =
  | "title"
  | "status"
  | "issue_type"
  | "priority"
  | "assignee"
  | "defer_until"
  | "deliver"
  | (typeof TEXT_FIELDS)[number][0];

/** Sends only the edited fields, so that concurrent changes to other fields are kept. */
export function Editor({ claim, close, ...props }: { issue: Issue; claim: Claim | null; close(): void }): ReactNode {
  const issue = { ...props.issue, deliver: props.issue.deliver ?? "change" };
  const write = useWrite("TrackerService/UpdateIssue");
  const { types, statuses } = useIssueOptions();
  const values = useFilterValues();
  const [original] = useState(issue);
  const [edits, setEdits] = useState<Partial<Record<Field, string>>>({});
  const control = (field: Field): InputProps => ({
    value: edits[field] ?? original[field],
    onChange: ({ target }) => setEdits({ ...edits, [field]: target.value }),
  });
  const select = (field: Field, label: string, options: readonly string[]): ReactNode => (
    <label>
      {label}
      <select {...control(field)}>
        <Options values={options} selected={original[field]} />
      </select>
    </label>
  );
  // A claim or a close may arrive after a status was chosen. The select is then hidden, so its value must not be sent.
  const canSetStatus = !claim && issue.category !== "closed";
  const changed = (Object.keys(edits) as Field[]).filter((field) => edits[field] !== original[field]);
  const edited = changed.filter((field) => field !== "status" || canSetStatus);
  const conflicts = edited.filter((field) => issue[field] !== original[field] && issue[field] !== edits[field]);

  const save = ({ labels: lines = "" }: Record<string, string>): void => {
    const labels = lines.split(/\r?\n/).flatMap((line) => (original.labels.includes(line) ? line : splitCommas(line)));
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
        {canSetStatus && select("status", "Status", statuses)}
        {select("issue_type", "Type", types)}
        {select("deliver", "Delivers", DELIVERABLES)}
        <label>
          Priority
          <select {...control("priority")}>
            <Options values={PRIORITIES} prefix="P" />
          </select>
        </label>
        {/* biome-ignore lint/a11y/noLabelWithoutControl: `SuggestingInput` renders the input. */}
        <label>
          Assignee <SuggestingInput values={values?.assignees} {...control("assignee")} />
        </label>
        <TextField label="Deferred until" placeholder="2030-01-31 or +3d" {...control("defer_until")} />
      </div>
      <div className="columns texts">
        {TEXT_FIELDS.map(([field, title]) => (
          <label key={field}>
            {title} <textarea {...control(field)} />
          </label>
        ))}
      </div>
      <label>
        Labels, separated by commas or lines <textarea name="labels" defaultValue={original.labels.join("\n")} />
      </label>
      {edited.length < changed.length && (
        <p className="callout amber" role="alert">
          The issue has been {claim ? "claimed" : "closed"} meanwhile, so its status will not be changed.
        </p>
      )}
      {conflicts.length > 0 && (
        <p className="callout amber" role="alert">
          Someone else has changed the {conflicts.map(humanize).join(" and the ")} meanwhile. The page shows their
          version.
        </p>
      )}
    </Form>
  );
}
