import { type ComponentProps, type KeyboardEvent, type ReactNode, type SyntheticEvent, useEffect, useRef } from "react";
import { markEdited } from "../routing/unsaved-input.js";
import { Button } from "./button.js";
import { ErrorMessage } from "./query-status.js";

interface FormProps {
  /** The submit button's label. */
  readonly action: string;
  readonly write: Readonly<{ isPending: boolean; error: Error | null }>;
  /** Receives the value of each named field. */
  onSubmit(values: Readonly<Record<string, string>>, form: HTMLFormElement): void;
  /** Set for a form that a button opened. Such a form also takes the focus. */
  onCancel?(): void;
  readonly children: ReactNode;
}

/** Ctrl+Enter submits the form. If the write fails, the input is kept. */
export function Form({ action, write, onSubmit, onCancel, children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const takesFocus = onCancel !== undefined;
  useEffect(() => {
    if (takesFocus) form.current?.querySelector<HTMLElement>("input, textarea, select, button")?.focus();
  }, [takesFocus]);

  const submit = (event: SyntheticEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const values = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value)]);
    onSubmit(Object.fromEntries(values), event.currentTarget);
  };
  const onKeyDown = ({ key, ctrlKey, metaKey, currentTarget }: KeyboardEvent<HTMLFormElement>): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
  };
  return (
    <form ref={form} className="form" onSubmit={submit} onKeyDown={onKeyDown} onInput={markEdited}>
      {children}
      <ErrorMessage error={write.error} />
      <div className="buttons">
        <Button type="submit" className="primary" label={action} aria-busy={write.isPending} />
        {onCancel && <Button label="Cancel" onClick={onCancel} />}
      </div>
    </form>
  );
}

export function TextField({ label, ...input }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label>
      {label} <input {...input} />
    </label>
  );
}
