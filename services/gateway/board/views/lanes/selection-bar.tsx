import { CircleCheck, Pencil, RotateCcw, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useRead, useWrite } from "../../api/hooks.js";
import type { ApiRequest } from "../../api/types.js";
import { Button } from "../../components/button.js";
import { splitCommas } from "../../components/comma-list.js";
import type { InputProps } from "../../components/debounced-input.js";
import { Disclosure } from "../../components/disclosure.js";
import { Form, TextField } from "../../components/form.js";
import { OpenChildrenWarning } from "../../components/open-children-warning.js";
import { Options, PRIORITIES, useFilterValues, useIssueOptions } from "../../components/options.js";
import { ErrorMessage } from "../../components/query-status.js";
import { IssueInput, SuggestingInput } from "../../components/suggesting-input.js";
import { confirmDiscard } from "../../routing/unsaved-input.js";
import type { Selection } from "./selection.js";

type Change = ApiRequest<"TrackerService/UpdateIssues">;
type FormProps = Readonly<{ selection: Selection; close(): void }>;

export function SelectionBar({ selection }: { selection: Selection }): ReactNode {
  if (selection.ids.size === 0) return null;
  return (
    <section className="toolbar selection" aria-label="Selection">
      <strong>{selection.ids.size.toLocaleString()} selected</strong>
      <Disclosure Icon={Pencil} label="Edit">
        {(close) => <EditForm {...{ selection, close }} />}
      </Disclosure>
      <Disclosure Icon={CircleCheck} label="Close">
        {(close) => <ChangeForm action="Close issues" change={{ action: "close" }} {...{ selection, close }} />}
      </Disclosure>
      <Disclosure Icon={RotateCcw} label="Reopen">
        {(close) => <ChangeForm action="Reopen issues" change={{ action: "reopen" }} {...{ selection, close }} />}
      </Disclosure>
      <Button
        Icon={X}
        label="Deselect"
        className="plain"
        onClick={() => confirmDiscard() && selection.set(selection.ids, false)}
      />
    </section>
  );
}

/** Shows a preview of the change, and sends it for all selected issues. Without other fields, it asks for a reason. */
function ChangeForm(props: FormProps & { action: string; change: Change; children?: ReactNode }): ReactNode {
  const { selection, close, action, change, children } = props;
  const write = useWrite("TrackerService/UpdateIssues");
  const request = { ...change, ids: [...selection.ids] };
  const { data, error } = useRead("TrackerService/UpdateIssues", { ...request, preview: true });
  return (
    <Form
      action={action}
      write={write}
      onSubmit={({ reason }) => write.send({ ...request, reason }, () => selection.set(request.ids, false))}
      onCancel={close}
    >
      {children ?? <TextField label="Reason" name="reason" placeholder="Optional" />}
      <OpenChildrenWarning count={data?.open_children ?? 0} />
      {error ? (
        !write.error && <ErrorMessage error={error} />
      ) : (
        <output className="quiet">
          {data && `This changes ${data.changed.length} of ${request.ids.length} selected.`}
        </output>
      )}
    </Form>
  );
}

function EditForm(props: FormProps): ReactNode {
  const [{ types, statuses }, values] = [useIssueOptions(), useFilterValues()];
  const [edits, setEdits] = useState<Readonly<Record<string, string>>>({});
  const control = (name: string): InputProps => ({
    value: edits[name] ?? "",
    onChange: ({ target }) => setEdits({ ...edits, [name]: target.value }),
  });
  const select = (name: string, label: string, options: readonly string[], prefix = ""): ReactNode => (
    <label>
      {label}
      <select {...control(name)}>
        <option value="">Keep</option>
        <Options values={options} prefix={prefix} />
      </select>
    </label>
  );
  const labelled = (label: string, input: ReactNode): ReactNode => (
    // biome-ignore lint/a11y/noLabelWithoutControl: the argument renders the input.
    <label>
      {label} {input}
    </label>
  );
  const {
    add = "",
    remove = "",
    parent,
    ...fields
  } = Object.fromEntries(Object.entries(edits).filter(([, text]) => text.trim() !== ""));
  const change = { fields, parent, add_labels: splitCommas(add), remove_labels: splitCommas(remove) };
  return (
    <ChangeForm action="Change issues" change={change} {...props}>
      <div className="columns">
        {select("status", "Status", statuses)}
        {select("issue_type", "Type", types)}
        {select("priority", "Priority", PRIORITIES, "P")}
        {labelled(
          "Assignee",
          <SuggestingInput values={values?.assignees} placeholder="Keep" {...control("assignee")} />,
        )}
        {labelled("Parent", <IssueInput placeholder="Keep" {...control("parent")} />)}
        {labelled("Add labels", <SuggestingInput isList values={values?.labels} {...control("add")} />)}
        {labelled("Remove labels", <SuggestingInput isList values={values?.labels} {...control("remove")} />)}
      </div>
    </ChangeForm>
  );
}
