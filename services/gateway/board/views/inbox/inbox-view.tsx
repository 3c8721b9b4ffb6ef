import "./inbox.css";
import {
  Bell,
  Bot,
  Check,
  CircleDot,
  CircleHelp,
  Clock,
  GitMerge,
  GitPullRequestArrow,
  Inbox,
  ListOrdered,
  type LucideIcon,
  Mail,
  MessageSquarePlus,
  Play,
  ShieldAlert,
  TriangleAlert,
  Workflow,
} from "lucide-react";
import type { ReactNode } from "react";
import { usePages, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import type { InboxItem } from "../../api/types.js";
import { Badge } from "../../components/badges.js";
import { Button } from "../../components/button.js";
import { ExternalLink } from "../../components/external-link.js";
import { Markdown } from "../../components/markdown.js";
import { Empty, ErrorMessage, Loaded, LoadMore } from "../../components/query-status.js";
import { RunLink } from "../../components/run-link.js";
import { ServerText } from "../../components/server-text.js";
import { RelativeTime } from "../../components/time.js";
import { Link, type Route, useRoute } from "../../routing/route.js";
import { JobControls } from "../fleet/job-controls.js";
import { RecheckButton } from "../queue/recheck-button.js";

const PAGE_SIZE = 50;
const TABS: readonly (InboxItem["state"] | "all")[] = ["unread", "snoozed", "read", "resolved", "all"];
const ROUTES: ReadonlyMap<InboxItem["kind"], Route> = new Map([
  ["review", { view: "reviews" }],
  ["runner", { view: "fleet" }],
]);
const ICONS: ReadonlyMap<string, LucideIcon> = new Map([
  ["answer", CircleHelp],
  ["approval", GitPullRequestArrow],
  ["plan", Workflow],
  ["close", Check],
  ["merge", GitMerge],
  ["notification", Bell],
  ["issue", CircleDot],
  ["review", ShieldAlert],
]);

/** Counts the items for which work waits. If there are none, it counts the unread notices, more quietly. */
export function InboxCount(): ReactNode {
  const [page] = usePages("TriageService/ListInbox", { state: "unread", limit: PAGE_SIZE }).data ?? [];
  if (!page?.items.length) return null;
  const waiting = page.items.filter(({ needs }) => needs).length;
  const count = waiting || page.items.length;
  return (
    <span className={waiting > 0 ? "note" : "note muted"} title={waiting > 0 ? "Waiting for you" : "Unread"}>
      {`${count}${count === page.items.length && page.next_page_token ? "+" : ""}`}
    </span>
  );
}

export function InboxView(): ReactNode {
  const { state = "unread" } = useRoute();
  const inbox = usePages("TriageService/ListInbox", { state, limit: PAGE_SIZE });
  return (
    <>
      <nav className="toolbar tabs" aria-label="Items">
        {TABS.map((it) => (
          <Link key={it} to={{ view: "inbox", state: it }} aria-current={it === state ? "page" : undefined}>
            {it}
          </Link>
        ))}
      </nav>
      <Loaded query={inbox}>
        {(pages) =>
          pages[0]?.items.length === 0 ? (
            <Empty Icon={Inbox} title={state === "unread" ? "Nothing needs you" : "Nothing here"}>
              Agents' questions, changes to approve and stuck work come here. So do notifications, and changes to the
              issues that you subscribe to.
            </Empty>
          ) : (
            <div className="page narrow">
              <ul className="inbox panel">
                {pages.flatMap(({ items }) => items.map((item) => <Item key={item.id} item={item} />))}
              </ul>
              <LoadMore pages={inbox} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function Item({ item }: { item: InboxItem }): ReactNode {
  const { id, kind, title, state, issue_id, needs, run_id } = item;
  const { canWrite, canMaintain } = useRepository();
  const mark = useWrite("TriageService/MarkInboxItem");
  const capture = useWrite("TriageService/CaptureInboxItem");
  const hand = useWrite("TriageService/HandInboxItem");
  const resume = useWrite("FleetService/ResumeFleet");
  const isHandled = state === "captured" || state === "handed" || state === "resolved";
  const route = issue_id ? { view: "issue", id: issue_id } : ROUTES.get(kind);
  const markAs = (state: InboxItem["state"]): void => mark.send({ id, state });
  const Icon = ICONS.get(needs ?? kind) ?? TriangleAlert;
  return (
    <li data-state={state} data-kind={kind} data-needs={needs}>
      <Icon />
      <div>
        <p className="line">
          <strong>
            {route ? <Link to={route}>{title}</Link> : <ExternalLink href={item.url}>{title}</ExternalLink>}
          </strong>
          {state === "snoozed" && (
            <Badge tone="amber">
              Back <RelativeTime time={item.snoozed_until} />
            </Badge>
          )}
          {state === "captured" && <Badge tone="green">Captured as {issue_id}</Badge>}
          {state === "resolved" && <Badge tone="green">Resolved</Badge>}
          {state === "handed" && <Badge tone="blue">Handed to an agent</Badge>}
          <span className="quiet">
            <RelativeTime time={item.created_at} />
          </span>
        </p>
        {kind === "job" ? (
          <Markdown text={item.summary} />
        ) : (
          <p className="summary" dir="auto">
            <ServerText text={item.summary} />
          </p>
        )}
        {item.log && (
          <details>
            <summary>The end of the log</summary>
            <pre>{item.log}</pre>
          </details>
        )}
        {!isHandled && (
          <div className="buttons">
            {kind === "review" && (
              <Link to={{ view: "reviews" }} className="button">
                <ShieldAlert /> See the findings
              </Link>
            )}
            {item.job_id && <JobControls id={run_id || item.job_id} needs={needs} issueId={issue_id} />}
            <RunLink id={run_id} label={needs === "approval" || needs === "merge" ? "See the change" : "See the run"} />
            {needs === "resume" && canMaintain && (
              <Button Icon={Play} label="Retry now" onClick={() => resume.send({ runner: item.subject })} />
            )}
            {needs === "repair" && (
              <>
                <Link to={{ view: "queue" }} className="button">
                  <ListOrdered /> See the queue
                </Link>
                <RecheckButton />
              </>
            )}
            {state === "unread" ? (
              <Button Icon={Check} label="Mark read" onClick={() => markAs("read")} />
            ) : (
              <Button Icon={Mail} label="Mark unread" onClick={() => markAs("unread")} />
            )}
            {state !== "snoozed" && <Button Icon={Clock} label="Snooze a day" onClick={() => markAs("snoozed")} />}
            {canWrite && !issue_id && !needs && (
              <Button Icon={MessageSquarePlus} label="Create an issue" onClick={() => capture.send({ id })} />
            )}
            {canWrite && item.notification_id && (
              <Button Icon={Bot} label="Hand to an agent" onClick={() => hand.send({ id })} />
            )}
          </div>
        )}
        <ErrorMessage error={mark.error ?? capture.error ?? hand.error ?? resume.error} />
      </div>
    </li>
  );
}
