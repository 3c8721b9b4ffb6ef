/** Truncates a text to at most `max` characters, and marks the cut with an ellipsis. */
export function clipEnd(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** Keeps at most the last `max` characters of a text, and marks the cut with an ellipsis. */
export function clipStart(text: string, max: number): string {
  return text.length <= max ? text : `…${text.slice(1 - max).replace(/^[\uDC00-\uDFFF]/, "")}`;
}

/** Keeps `head` characters from the start of a long text, and the rest of `max` from its end. */
export function clipMiddle(text: string, max: number, head = max / 2): string {
  return text.length <= max ? text : `${text.slice(0, head)} … ${text.slice(head - max)}`.toWellFormed();
}
