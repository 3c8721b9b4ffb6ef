import { Fragment, type ReactNode } from "react";

/** Renders a message from the server: plain text, with code between backticks. */
export function ServerText({ text }: { text: string }): ReactNode {
  return [...text.matchAll(/`([^`\n]+)`|[^`]+|`/g)].map(({ 0: whole, 1: command, index }) => (
    <Fragment key={index}>{command ? <code>{command}</code> : whole}</Fragment>
  ));
}
