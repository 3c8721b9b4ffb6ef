import type { LucideIcon } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type SyntheticEvent, useEffect, useRef, useState } from "react";
import { markTyped, mayDiscard } from "../routing/unsaved-input.js";
import { Problem } from "./query-status.js";

interface FormProps {
  /** What its button says. */
  readonly action: string;
  readonly write: Readonly<{ isPending: boolean; error: Error | null }>;
  /** Gets the value of each named control. */
  onSubmit(values: Readonly<Record<string, string>>, form: HTMLFormElement): void;
  /** Given for a form that was opened on request, which then also takes the focus. */
  onCancel?(): void;
  readonly children: ReactNode;
}

/** Ctrl+Enter sends it, and a refusal leaves all that was typed. */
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
    <form ref={form} className="form" onSubmit={submit} onKeyDown={onKeyDown} onInput={markTyped}>
      {children}
      <Problem error={write.error} />
      <div className="buttons">
        <button type="submit" className="primary" aria-busy={write.isPending}>
          {action}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

interface OpenerProps {
  readonly Icon?: LucideIcon;
  readonly label: string;
  children(close: () => void): ReactNode;
}

/** A button that opens a form below itself, and gets the focus back when that closes. */
export function Opener({ Icon, label, children }: OpenerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  const toggle = (): void => setOpen(!panel.current || !mayDiscard(panel.current));
  const close = (): void => {
    setOpen(false);
    button.current?.focus();
  };
  return (
    <>
      <button type="button" ref={button} aria-expanded={isOpen} onClick={toggle}>
        {Icon && <Icon />}
        {label}
      </button>
      {isOpen && (
        <div ref={panel} className="opened panel">
          {children(close)}
        </div>
      )}
    </>
  );
}
