import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import { Form, TextField } from "../../components/form.js";
import { IssueLink } from "../../components/issue-link.js";
import { DELIVERABLES, Options, PRIORITIES, useIssueOptions } from "../../components/options.js";
import { IssueInput } from "../../components/suggesting-input.js";
import { markEdited, markSaved } from "../../routing/unsaved-input.js";

interface Props {
  /** The epic whose page shows the form, and its last child. */
  readonly epic?: Readonly<{ id: string; lastChild: string | undefined }>;
  close(): void;
}

/** An issue that has been entered and not yet created. */
type Draft = Readonly<{
  key: number;
  title: string;
  type: string;
  priority: string;
  deliver: string;
  parent: string;
  waits: boolean;
}>;

/** The form stays open for the next issue. After an epic has been created, the next issues are its children. */
export function NewIssueForm({ epic, close }: Props): ReactNode {
  const write = useWrite("TrackerService/CreateIssue");
  const { types } = useIssueOptions();
  const [type, setType] = useState("task");
  const [parent, setParent] = useState(epic?.id ?? "");
  const [created, setCreated] = useState<readonly { id: string; title: string; parent: string }[]>([]);
  const titleInput = useRef<HTMLInputElement>(null);
  // Issues are sent one at a time, because each may need the id of the one before. A failure pauses the queue.
  const [queue, setQueue] = useState<readonly Draft[]>([]);
  const [isPaused, setPaused] = useState(false);
  const sent = useRef<Draft>(undefined);
  const lastChildOf = (id: string): string | undefined =>
    epic?.lastChild ?? created.findLast((issue) => issue.parent === id)?.id;
  const previous = lastChildOf(parent.trim());

  const enter = ({ title = "", priority = "", deliver = "", waits }: Record<string, string>): void => {
    const input = titleInput.current;
    if (!input) return;
    input.value = "";
    input.focus();
    const draft = {
      key: performance.now(),
      title,
      type,
      priority,
      deliver,
      parent: parent.trim(),
      waits: Boolean(waits),
    };
    // The failure may have been a wrong parent, which the user has now corrected.
    const earlier = isPaused ? queue.map((it) => ({ ...it, parent: draft.parent })) : queue;
    setQueue([...earlier, draft].filter((it) => it.title !== ""));
    setPaused(false);
  };

  const create = (draft: Draft): void => {
    const blocker = draft.waits && lastChildOf(draft.parent);
    const fields = { title: draft.title, issue_type: draft.type, priority: draft.priority, deliver: draft.deliver };
    sent.current = draft;
    write.send({ fields, parent: draft.parent, depends_on: blocker ? [blocker] : [] }, ({ issue }) => {
      sent.current = undefined;
      if (!issue) return;
      const input = titleInput.current;
      if (input?.form && input.value === "" && !input.form.querySelector("[data-queued]")) markSaved(input.form);
      setCreated((earlier) => [...earlier, { id: issue.id, title: issue.title, parent: draft.parent }]);
      if (draft.type !== "epic" || draft.deliver === "plan" || epic) return;
      setType((chosen) => (chosen === "epic" ? "task" : chosen));
      setParent(issue.id);
      setQueue((later) =>
        later.map((it) => ({ ...it, type: it.type === "epic" ? "task" : it.type, parent: issue.id })),
      );
    });
  };

  // A layout effect, so that an issue which need not wait is never painted in the queue.
  useLayoutEffect(() => {
    const [next, ...later] = queue;
    if (!next || isPaused || sent.current || write.isPending) return;
    setQueue(later);
    create(next);
  });

  const takeBack = useEffectEvent(() => {
    const [failed, input] = [sent.current, titleInput.current];
    if (!failed || !input) return;
    sent.current = undefined;
    if (queue.length === 0 && input.value === "") {
      input.value = failed.title;
      markEdited({ target: input });
    } else {
      setQueue([failed, ...queue]);
      setPaused(true);
    }
  });
  useEffect(() => {
    if (write.error) takeBack();
  }, [write.error]);

  return (
    <Form
      action="Create"
      write={write}
      onSubmit={enter}
      onCancel={close}
      cancelLabel={created.length > 0 ? "Done" : "Cancel"}
    >
      {queue.map(({ key, title }) => (
        <TextField
          key={key}
          label="Not created yet"
          data-typed
          data-queued
          value={title}
          onChange={({ target }) => setQueue(queue.map((it) => (it.key === key ? { ...it, title: target.value } : it)))}
        />
      ))}
      <TextField
        ref={titleInput}
        label="Title"
        name="title"
        required={queue.length === 0}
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
        <label>
          Delivers
          <select name="deliver">
            <Options values={DELIVERABLES} />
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
