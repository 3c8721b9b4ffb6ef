import type { ReactNode } from "react";

/** A link to an untrusted URL. Anything but an http, https or mailto URL is rendered as plain text. */
export function ExternalLink({ href = "", children }: { href?: string | undefined; children: ReactNode }): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a className="link" href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}
