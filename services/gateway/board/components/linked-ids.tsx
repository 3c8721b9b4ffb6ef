import { createContext, Fragment, type ReactNode, useContext } from "react";
import { type IssueState, useIssueStates } from "../api/issue-states.js";
import { Link } from "../routing/route.js";

/** Matches what may be an id, such as `shop-12` or `bd-a3f.2`. It also matches `well-known`, so the server decides. */
const POSSIBLE_ID = /(?<![\w/#-])([A-Za-z]\w{0,40}(?:-\w{1,40}){1,4}(?:\.\d+){0,4})(?![\w-])/g;

const NO_ISSUES: ReadonlyMap<string, IssueState> = new Map();
const KnownIssues = createContext(NO_ISSUES);

/** Looks up the ids in all of a page's texts with one call, so that the Markdown below it can link them. */
export function LinkedIds({ texts, children }: { texts: readonly string[]; children: ReactNode }): ReactNode {
  const issues = useIssueStates(texts.flatMap((text) => text.match(POSSIBLE_ID) ?? []));
  return <KnownIssues value={issues}>{children}</KnownIssues>;
}

/** Keeps ids as plain text, since a link cannot contain another. */
export function WithoutLinkedIds({ children }: { children: ReactNode }): ReactNode {
  return <KnownIssues value={NO_ISSUES}>{children}</KnownIssues>;
}

export function TextWithIds({ text }: { text: string }): ReactNode {
  const issues = useContext(KnownIssues);
  if (issues.size === 0) return text;
  return text.split(POSSIBLE_ID).map((part, index) => {
    const issue = index % 2 === 1 && issues.get(part);
    return (
      <Fragment key={index}>
        {issue ? (
          <Link to={{ view: "issue", id: part }} className="link" title={issue.title}>
            {part}
          </Link>
        ) : (
          part
        )}
      </Fragment>
    );
  });
}
