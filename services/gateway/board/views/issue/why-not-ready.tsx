import type { ReactNode } from "react";
import { useRead } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { displayStatus, IssueLink } from "../../components/issue-link.js";
import { Loaded } from "../../components/query-status.js";
import { ServerText } from "../../components/server-text.js";

export function WhyNotReady({ id }: { id: string }): ReactNode {
  const query = useRead("TrackerService/ExplainIssue", { id, ref: useRepository().ref });
  return (
    <section className="callout amber" aria-label="Why it is not ready">
      <h2>Why it is not ready</h2>
      <Loaded query={query}>
        {({ reasons, root_blockers, blockers_truncated }) => (
          <>
            {[...new Set(reasons)].map((reason) => (
              <p key={reason}>
                <ServerText text={reason} />
              </p>
            ))}
            {root_blockers.length > 0 && <h3>Start with</h3>}
            {[...new Map(root_blockers.map((root) => [root.id, root])).values()].map((root) => (
              <IssueLink key={root.id} id={root.id} title={root.title} status={displayStatus(root)} />
            ))}
            {blockers_truncated && <p>There are more blockers: see the graph.</p>}
          </>
        )}
      </Loaded>
    </section>
  );
}
