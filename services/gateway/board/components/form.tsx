import {
  type ComponentProps,
  type KeyboardEvent,
  type ReactNode,
  type SyntheticEvent,
  useEffect,
  useLayoutEffect,
  useRef,
} from "react";
import { confirmDiscard, markEdited, unsavedFields } from "../routing/unsaved-input.js";
import { Button } from "./button.js";
import { ErrorMessage } from "./query-status.js";
import { keepUnsentTexts } from "./unsent-text.js";

interface FormProps {
  /** The submit button's label. */
  readonly action: string;
  readonly write: Readonly<{ isPending: boolean; error: Error | null }>;
  /** Receives the value of each named field. */
  onSubmit(values: Readonly<Record<string, string>>, form: HTMLFormElement): void;
  /** Set for a form that a button opened. Such a form also takes the focus. */
  onCancel?(): void;
  readonly cancelLabel?: string;
  readonly children: ReactNode;
}

/** Ctrl+Enter submits the form, and Escape cancels it. If the write fails, the input is kept. */
export function Form({ action, write, onSubmit, onCancel, cancelLabel = "Cancel", children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const takesFocus = onCancel !== undefined;
  useEffect(() => {
    if (takesFocus) form.current?.querySelector<HTMLElement>("input, textarea, select, button")?.focus();
  }, [takesFocus]);

  // Somebody else's change can remove the form from the page. A successful write does that too, and loses nothing.
  const isSent = useRef(false);
  useLayoutEffect(() => {
    if (write.error) isSent.current = false;
  }, [write.error]);
  useLayoutEffect(() => {
    const element = form.current;
    return () => {
      const fields = element && !isSent.current ? unsavedFields(element) : [];
      keepUnsentTexts(fields.filter((field) => !field.matches("select")).map(({ value }) => value));
    };
  }, []);

  const onInput = (event: SyntheticEvent): void => {
    isSent.current = false;
    markEdited(event);
  };
  const cancel = (): void => {
    if (form.current && confirmDiscard(form.current)) onCancel?.();
  };
  const submit = (event: SyntheticEvent<HTMLFormElement>): void => {
    event.preventDefault();
    isSent.current = true;
    const values = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value)]);
    onSubmit(Object.fromEntries(values), event.currentTarget);
  };
  const onKeyDown = ({ key, ctrlKey, metaKey, currentTarget, nativeEvent }: KeyboardEvent<HTMLFormElement>): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
    if (key === "Escape" && onCancel && !nativeEvent.isComposing) cancel();
  };
  return (
    <form ref={form} className="form" onSubmit={submit} onKeyDown={onKeyDown} onInput={onInput}>
      {children}
      <ErrorMessage error={write.error} />
      <div className="buttons">
        <Button type="submit" className="primary" label={action} aria-busy={write.isPending} />
        {onCancel && <Button label={cancelLabel} onClick={cancel} />}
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
