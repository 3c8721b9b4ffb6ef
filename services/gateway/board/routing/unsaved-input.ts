/** Notes that a person has typed into a form's control. */
export function markTyped({ target }: { target: EventTarget }): void {
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) target.dataset.typed = "";
}

/** A form that has been sent is closed or emptied. */
export function hasUnsent(within: ParentNode = document): boolean {
  return [...within.querySelectorAll<HTMLInputElement>("[data-typed]")].some(({ value }) => value.trim() !== "");
}

/** After a yes it does not ask again about the same text, since a slider changes many times in one drag. */
export function mayDiscard(within: ParentNode = document): boolean {
  if (hasUnsent(within) && !confirm("Discard what you have typed and not sent?")) return false;
  for (const control of within.querySelectorAll<HTMLElement>("[data-typed]")) delete control.dataset.typed;
  return true;
}
