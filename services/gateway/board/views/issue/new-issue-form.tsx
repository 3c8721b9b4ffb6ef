import { type ReactNode, useEffect, useRef, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import { Form, TextField } from "../../components/form.js";
import { IssueLink } from "../../components/issue-link.js";
import { Options, PRIORITIES, useIssueOptions } from "../../components/options.js";
import { IssueInput } from "../../components/suggesting-input.js";
import { markSaved } from "../../routing/unsaved-input.js";

interface Props {
  /** The epic whose page shows the form, and its last child. */
  readonly epic?: Readonly<{ id: string; lastChild: string | undefined }>;
  close(): void;
}

/** The form stays open for the next issue. After an epic has been created, the next issues are its children. */
export function NewIssueForm({ epic, close }: Props): ReactNode {
  const write = useWrite("TrackerService/CreateIssue");
  const { types } = useIssueOptions();
  const [type, setType] = useState("task");
  const [parent, setParent] = useState(epic?.id ?? "");
  const [created, setCreated] = useState<readonly { id: string; title: string; parent: string }[]>([]);
  const titleInput = useRef<HTMLInputElement>(null);
  const sentTitle = useRef("");
  const previous = epic?.lastChild ?? created.findLast((issue) => issue.parent === parent.trim())?.id;
  // The title is cleared as it is sent, so that the next can be typed at once. If the write fails, it comes back.
  useEffect(() => {
    const input = titleInput.current;
    if (write.error && input) input.value = `${sentTitle.current} ${input.value}`.trim();
  }, [write.error]);

  const create = ({ title = "", priority, waits }: Record<string, string>, form: HTMLFormElement): void => {
    const input = titleInput.current;
    if (write.isPending || !input) return;
    sentTitle.current = title;
    input.value = "";
    input.focus();
    const request = {
      fields: { title, issue_type: type, priority },
      parent: parent.trim(),
      depends_on: waits && previous ? [previous] : [],
    };
    write.send(request, ({ issue }) => {
      if (!issue) return;
      if (input.value === "") markSaved(form);
      setCreated((earlier) => [...earlier, { id: issue.id, title: issue.title, parent: request.parent }]);
      if (type !== "epic" || epic) return;
      setType("task");
      setParent(issue.id);
    });
  };

  return (
    <Form
      action="Create"
      write={write}
      onSubmit={create}
      onCancel={close}
      cancelLabel={created.length > 0 ? "Done" : "Cancel"}
    >
      <TextField
        ref={titleInput}
        label="Title"
        name="title"
        required
        autoComplete="off"
        placeholder="Enter creates it, and you can type the next"
      />
      <div className="columns">
        <label>
          Type
          <select value={type} onChange={({ target }) => setType(target.value)}>
            <Options values={types} />
          </select>
        </label>
        <label>
          Priority
          <select name="priority" defaultValue="2">
            <Options values={PRIORITIES} prefix="P" />
          </select>
        </label>
        {!epic && (
          // biome-ignore lint/a11y/noLabelWithoutControl: `IssueInput` renders the input.
          <label>
            Parent <IssueInput value={parent} onChange={({ target }) => setParent(target.value)} />
          </label>
        )}
      </div>
      <label className="check">
        <input type="checkbox" name="waits" /> Each waits for the one before{previous && `, now ${previous}`}
      </label>
      {!epic && (
        <output aria-label="Created">
          {created.map(({ id, title }) => (
            <IssueLink key={id} id={id} title={title} />
          ))}
        </output>
      )}
    </Form>
  );
}
