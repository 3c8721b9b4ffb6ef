/** The start of a text, in `most` characters at most. One that is cut ends in an ellipsis. */
export function clipEnd(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** The end of a text, in `most` characters at most. One that is cut starts with an ellipsis. */
export function clipStart(text: string, most: number): string {
  return text.length <= most ? text : `…${text.slice(1 - most).replace(/^[\uDC00-\uDFFF]/, "")}`;
}
