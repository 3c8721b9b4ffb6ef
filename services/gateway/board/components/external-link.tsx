import type { ReactNode } from "react";

/** A link that somebody else wrote. Anything but a web or mail address stays text. */
export function OutsideLink({ href = "", children }: { href?: string | undefined; children: ReactNode }): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a className="link" href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}
