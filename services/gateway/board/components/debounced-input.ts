import { type ChangeEvent, useEffect, useEffectEvent, useState } from "react";

const DEBOUNCE_MS = 200;

export type InputProps = { value: string; onChange(event: ChangeEvent<{ value: string }>): void };

/** Returns an input's props and a setter. The text updates on every keystroke, and `commit` runs once typing pauses. */
export function useDebouncedInput(value: string, commit: (text: string) => void): [InputProps, (text: string) => void] {
  const [draft, setDraft] = useState<{ text: string; isCommitted: boolean }>();
  const [previousValue, setPreviousValue] = useState(value);
  if (value !== previousValue) {
    setPreviousValue(value);
    if (draft?.isCommitted) setDraft(undefined);
  }
  const commitDraft = useEffectEvent((text: string) => {
    setDraft(text === value ? undefined : { text, isCommitted: true });
    commit(text);
  });
  useEffect(() => {
    if (!draft || draft.isCommitted) return;
    const timer = setTimeout(() => commitDraft(draft.text), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  const setText = (text: string): void => setDraft({ text, isCommitted: false });
  return [{ value: draft?.text ?? value, onChange: ({ target }) => setText(target.value) }, setText];
}
