import { useSyncExternalStore } from "react";

let warning = "";
const listeners = new Set<() => void>();

/** Keeps a warning until the user dismisses it. An empty text dismisses it. */
export function setWarning(next: string): void {
  warning = next;
  for (const listener of listeners) listener();
}

export function useWarning(): string {
  return useSyncExternalStore(subscribe, () => warning);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
