import { type ReactNode, useState } from "react";
import { useWrite } from "../../api/hooks.js";
import { Button } from "../../components/button.js";
import { Form } from "../../components/form.js";
import { Markdown } from "../../components/markdown.js";

/** The text of one of the user's own comments, with the buttons that edit and delete it. */
export function OwnComment({ id, commentRef, text }: { id: string; commentRef: string; text: string }): ReactNode {
  const [mode, setMode] = useState<"read" | "edit" | "delete">("read");
  const edit = useWrite("TrackerService/EditComment");
  const remove = useWrite("TrackerService/DeleteComment");
  const comment = { id, comment_ref: commentRef };
  const close = (): void => setMode("read");
  if (mode === "edit") {
    return (
      <Form
        action="Save comment"
        write={edit}
        onCancel={close}
        onSubmit={(values) => edit.send({ ...comment, text: values.text }, close)}
      >
        <textarea name="text" required aria-label="The comment's new text" defaultValue={text} />
      </Form>
    );
  }
  return (
    <>
      <Markdown text={text} />
      {mode === "delete" ? (
        <Form
          action="Delete for everybody"
          write={remove}
          onCancel={close}
          onSubmit={() => remove.send(comment, close)}
        >
          <p>Its text stays in the events. If it holds a secret, ask a maintainer to run muster redact.</p>
        </Form>
      ) : (
        <div className="buttons">
          <Button label="Edit comment" onClick={() => setMode("edit")} />
          <Button label="Delete comment" onClick={() => setMode("delete")} />
        </div>
      )}
    </>
  );
}
