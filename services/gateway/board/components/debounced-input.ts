import { useEffect, useEffectEvent, useState } from "react";

const PAUSE_MS = 200;

/** A control's value, which follows every key and is passed on only when they pause. */
export function useDraft(value: string, commit: (value: string) => void): [string, (value: string) => void] {
  const [draft, setDraft] = useState<{ text: string; isPassedOn: boolean }>();
  const [known, setKnown] = useState(value);
  if (value !== known) {
    setKnown(value);
    if (draft?.isPassedOn) setDraft(undefined);
  }
  const passOn = useEffectEvent((text: string) => {
    setDraft(text === value ? undefined : { text, isPassedOn: true });
    commit(text);
  });
  useEffect(() => {
    if (!draft || draft.isPassedOn) return;
    const timer = setTimeout(() => passOn(draft.text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return [draft?.text ?? value, (text) => setDraft({ text, isPassedOn: false })];
}
