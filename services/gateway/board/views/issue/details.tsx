import { Bell, BellOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Claim } from "../../../../../libs/contracts/index.js";
import { useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Person } from "../../components/badges.js";
import { OutsideLink } from "../../components/external-link.js";
import { Problem } from "../../components/query-status.js";
import { When } from "../../components/time.js";
import { Link } from "../../routing/route.js";
import type { Issue } from "./fields.js";

interface Props {
  readonly issue: Issue;
  readonly claim: Claim | null;
  readonly subscribers: readonly string[];
}

export function Facts({ issue, claim, subscribers }: Props): ReactNode {
  const { account, ref } = useRepository();
  const subscription = useWrite("TrackerService/SetSubscription");
  const isSubscribed = subscribers.includes(account);
  const when = (time: string): ReactNode => time && <When time={time} />;
  const who = (name: string): ReactNode => name && <Person name={name} />;
  const labels = issue.labels.map((label) => (
    <Link key={label} to={{ label }} className="label">
      {label}
    </Link>
  ));
  const facts: [string, ReactNode][] = [
    ["Assignee", who(issue.assignee) || "Nobody"],
    ["Claimed by", claim && [claim.account, claim.agent].filter(Boolean).join(" · ")],
    ["Lease ends", claim && (when(claim.expires_at) || "When it is released")],
    ["Labels", labels.length > 0 && labels],
    ["Owner", who(issue.owner)],
    ["Estimate", issue.estimated_minutes && `${issue.estimated_minutes} minutes`],
    ["Deferred until", when(issue.defer_until)],
    [
      "Reference",
      issue.external_ref && (
        <OutsideLink key="reference" href={issue.external_ref}>
          {issue.external_ref}
        </OutsideLink>
      ),
    ],
    ["Spec", issue.spec_id],
    ["Author", who(issue.created_by)],
    ["Created", when(issue.created_at)],
    ["Updated", when(issue.updated_at)],
    ["Closed", when(issue.closed_at)],
    ["Closed as", issue.close_reason],
  ];
  return (
    <section className="facts panel" aria-label="Details">
      <dl>
        {facts.map(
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
        <button type="button" onClick={() => subscription.send({ id: issue.id, subscribed: !isSubscribed })}>
          {isSubscribed ? <BellOff /> : <Bell />} {isSubscribed ? "Unsubscribe" : "Subscribe"}
        </button>
      )}
      <Problem error={subscription.error} />
    </section>
  );
}
