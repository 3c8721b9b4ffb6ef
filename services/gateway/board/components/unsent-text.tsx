import { type ReactNode, useSyncExternalStore } from "react";
import { Button } from "./button.js";

let texts: readonly string[] = [];
const listeners = new Set<() => void>();

/** Keeps the texts of a form that is closing without the user's consent, such as when its issue has been deleted. */
export function keepUnsentTexts(more: readonly string[]): void {
  if (more.length > 0) setTexts([...new Set([...texts, ...more])]);
}

export function UnsentTexts(): ReactNode {
  const kept = useSyncExternalStore(subscribe, () => texts);
  if (kept.length === 0) return null;
  return (
    <section className="banner unsent" aria-label="Unsent text">
      <p role="alert">
        The form closed before you sent this, because what it was about has changed. Copy what you need.
      </p>
      {kept.map((text) => (
        <textarea key={text} readOnly aria-label="What you typed" value={text} />
      ))}
      <Button label="Discard" onClick={() => setTexts([])} />
    </section>
  );
}

function setTexts(next: readonly string[]): void {
  texts = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
