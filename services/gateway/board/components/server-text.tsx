import { Fragment, type ReactNode } from "react";

/** The server's own words, which are plain text but for commands between backticks. */
export function Sentence({ text }: { text: string }): ReactNode {
  return [...text.matchAll(/`([^`\n]+)`|[^`]+|`/g)].map(({ 0: whole, 1: command, index }) => (
    <Fragment key={index}>{command ? <code>{command}</code> : whole}</Fragment>
  ));
}
