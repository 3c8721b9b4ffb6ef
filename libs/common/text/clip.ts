/** The start of a text, in `most` characters at most. One that is cut ends in an ellipsis. */
export function clipEnd(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** The end of a text, in `most` characters at most. One that is cut starts with an ellipsis. */
export function clipStart(text: string, max: number): string {
  return text.length <= max ? text : `…${text.slice(1 - max).replace(/^[\uDC00-\uDFFF]/, "")}`;
}
