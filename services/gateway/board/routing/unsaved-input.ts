type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** Marks a form field as edited by the user. */
export function markEdited({ target }: { target: EventTarget }): void {
  if (target instanceof HTMLElement && target.matches("input:not([type=checkbox]), textarea, select"))
    target.dataset.typed = "";
}

export function markSaved(within: ParentNode): void {
  for (const control of within.querySelectorAll<HTMLElement>("[data-typed]")) delete control.dataset.typed;
}

/** A submitted form is closed, reset or marked as saved, so any edited field that still has a value is unsaved. */
export function unsavedFields(within: ParentNode = document): Control[] {
  return [...within.querySelectorAll<Control>("[data-typed]")].filter(({ value }) => value.trim() !== "");
}

/** Asks whether to discard unsaved input. It asks only once, because dragging the slider navigates many times. */
export function confirmDiscard(within: ParentNode = document): boolean {
  if (unsavedFields(within).length > 0 && !confirm("Discard what you have typed and not sent?")) return false;
  markSaved(within);
  return true;
}
