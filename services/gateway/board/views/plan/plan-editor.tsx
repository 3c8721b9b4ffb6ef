import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import type { PlannedIssue } from "../../api/types.js";
import { Button } from "../../components/button.js";
import { escapeCommas, splitCommas } from "../../components/comma-list.js";
import { Form, TextField } from "../../components/form.js";
import { DELIVERABLES, Options, PRIORITIES, useIssueOptions } from "../../components/options.js";

interface Props {
  readonly id: string;
  readonly issues: readonly PlannedIssue[];
  readonly digest: string;
  close(): void;
}

const FIELDS = ["title", "issue_type", "priority", "deliver", "description", "acceptance_criteria"] as const;

/** Edits all of a plan's issues at once. Removing an issue also removes the edges to it. */
export function PlanEditor({ id, close, ...current }: Props): ReactNode {
  const write = useWrite("FleetService/EditPlan");
  const [opened] = useState(current);
  const [issues, setIssues] = useState(current.issues);
  const isStale = current.digest !== opened.digest;

  const add = (): void => {
    const taken = new Set([...opened.issues, ...issues].map(({ key }) => key));
    let number = 1;
    while (taken.has(`new-${number}`)) number++;
    const blank = { fields: {}, labels: [], parent: "", depends_on: [], discovered_from: "" };
    setIssues([...issues, { ...blank, key: `new-${number}` }]);
  };

  const save = (values: Readonly<Record<string, string>>): void => {
    const isRemoved = (name: string): boolean =>
      opened.issues.some(({ key }) => key === name) && !issues.some(({ key }) => key === name);
    const edited = issues.map((issue) => {
      const read = (name: string): string => (values[`${issue.key} ${name}`] ?? "").replaceAll("\r\n", "\n");
      const fields = Object.fromEntries(FIELDS.map((name) => [name, read(name) || undefined]));
      return {
        ...issue,
        fields: { ...issue.fields, ...fields },
        labels: splitCommas(read("labels")),
        parent: isRemoved(issue.parent) ? "" : issue.parent,
        depends_on: splitCommas(read("depends_on")).filter((name) => !isRemoved(name)),
      };
    });
    write.send({ id, issues: edited, digest: current.digest }, close);
  };

  return (
    <Form action={isStale ? "Overwrite their changes" : "Save the plan"} write={write} onSubmit={save} onCancel={close}>
      {issues.map((issue) => (
        <IssueFields key={issue.key} issue={issue} remove={() => setIssues(issues.filter((it) => it !== issue))} />
      ))}
      <div className="buttons">
        <Button Icon={Plus} label="Add an issue" data-repeats onClick={add} />
      </div>
      {isStale && (
        <p className="callout amber" role="alert">
          Someone else has edited the plan meanwhile. Cancel to see their version.
        </p>
      )}
    </Form>
  );
}

function IssueFields({ issue, remove }: { issue: PlannedIssue; remove(): void }): ReactNode {
  const { types } = useIssueOptions();
  const { key, fields } = issue;
  const text = (field: (typeof FIELDS)[number]): { name: string; defaultValue: string } => ({
    name: `${key} ${field}`,
    defaultValue: fields?.[field] ?? "",
  });
  const list = (field: "labels" | "depends_on"): { name: string; defaultValue: string } => ({
    name: `${key} ${field}`,
    defaultValue: issue[field].map(escapeCommas).join(", "),
  });
  const select = (field: (typeof FIELDS)[number], label: string, values: readonly string[]): ReactNode => (
    <label>
      {label}
      <select {...text(field)}>
        <option value="">Default</option>
        <Options values={values} selected={fields?.[field] || undefined} />
      </select>
    </label>
  );
  return (
    <fieldset>
      <legend className="id">{key}</legend>
      <TextField label="Title" required {...text("title")} />
      <div className="columns">
        {select("issue_type", "Type", types)}
        {select("priority", "Priority", PRIORITIES)}
        {select("deliver", "Delivers", DELIVERABLES)}
        <TextField label="Labels" {...list("labels")} />
        <TextField label="Waits for" placeholder="Keys or ids" {...list("depends_on")} />
      </div>
      <div className="columns texts">
        <label>
          Description <textarea {...text("description")} />
        </label>
        <label>
          Acceptance criteria <textarea {...text("acceptance_criteria")} />
        </label>
      </div>
      <div className="buttons">
        <Button Icon={Trash2} label="Remove" onClick={remove} />
      </div>
    </fieldset>
  );
}
