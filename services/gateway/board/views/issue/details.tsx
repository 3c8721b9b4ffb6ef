import { Bell, BellOff } from "lucide-react";
import type { ReactNode } from "react";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { Claim, Issue } from "../../api/types.js";
import { holderName, Person } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { escapeCommas } from "../../components/comma-list.js";
import { ExternalLink } from "../../components/external-link.js";
import { ErrorMessage } from "../../components/query-status.js";
import { RelativeTime } from "../../components/time.js";
import { Link } from "../../routing/route.js";

interface Props {
  readonly issue: Issue;
  readonly claim: Claim | null;
  readonly subscribers: readonly string[];
}

export function Details({ issue, claim, subscribers }: Props): ReactNode {
  const { account, ref } = useRepository();
  const subscription = useWrite("TrackerService/SetSubscription");
  const isSubscribed = subscribers.includes(account);
  const when = (time: string): ReactNode => time && <RelativeTime time={time} />;
  const who = (name: string): ReactNode => name && <Person name={name} />;
  const labels = issue.labels.map((label) => (
    <Link key={label} to={{ label: escapeCommas(label) }} className="label">
      {label}
    </Link>
  ));
  const reference = <ExternalLink href={issue.external_ref}>{issue.external_ref}</ExternalLink>;
  const rows: [string, ReactNode][] = [
    ["Assignee", who(issue.assignee) || "Nobody"],
    ["Claimed by", claim && holderName(claim)],
    ["Lease ends", claim && (when(claim.expires_at) || "When it is released")],
    ["Labels", labels.length > 0 && labels],
    ["Owner", who(issue.owner)],
    ["Estimate", issue.estimated_minutes && `${issue.estimated_minutes} minutes`],
    ["Deferred until", when(issue.defer_until)],
    ["Reference", issue.external_ref && reference],
    ["Spec", issue.spec_id],
    ["Author", who(issue.created_by)],
    ["Created", when(issue.created_at)],
    ["Updated", when(issue.updated_at)],
    ["Closed", when(issue.closed_at)],
    ["Close reason", issue.close_reason],
  ];
  return (
    <section className="issue-details panel" aria-label="Details">
      <dl>
        {rows.map(
          ([term, value]) =>
            value && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {ref === "" && (
        <Button
          Icon={isSubscribed ? BellOff : Bell}
          label={isSubscribed ? "Unsubscribe" : "Subscribe"}
          onClick={() => subscription.send({ id: issue.id, subscribed: !isSubscribed })}
        />
      )}
      <ErrorMessage error={subscription.error} />
    </section>
  );
}
