import type { ReactNode } from "react";

/** For a form that closes issues whose children are not all closed. */
export function OpenChildrenWarning({ count }: { count: number }): ReactNode {
  if (count === 0) return null;
  return (
    <p className="callout amber">
      {count === 1 ? "1 child is" : `${count} children are`} not closed, and will stay open.
    </p>
  );
}
