/** Marks a form field as edited by the user. */
export function markEdited({ target }: { target: EventTarget }): void {
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) target.dataset.typed = "";
}

/** A submitted form is closed or reset, so any edited field that still has text is unsaved. */
export function hasUnsavedInput(within: ParentNode = document): boolean {
  return [...within.querySelectorAll<HTMLInputElement>("[data-typed]")].some(({ value }) => value.trim() !== "");
}

/** Asks whether to discard unsaved input. It asks only once, because dragging the slider navigates many times. */
export function confirmDiscard(within: ParentNode = document): boolean {
  if (hasUnsavedInput(within) && !confirm("Discard what you have typed and not sent?")) return false;
  for (const control of within.querySelectorAll<HTMLElement>("[data-typed]")) delete control.dataset.typed;
  return true;
}
