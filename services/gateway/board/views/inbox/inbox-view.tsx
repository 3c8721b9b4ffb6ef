import "./inbox.css";
import {
  Bell,
  Bot,
  Check,
  CircleDot,
  Clock,
  Inbox,
  type LucideIcon,
  Mail,
  MessageSquarePlus,
  ShieldAlert,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import type { InboxItem } from "../../../../../libs/contracts/index.js";
import { usePages, useWrite } from "../../api/hooks.js";
import { useRepository } from "../../api/repository.js";
import { Badge } from "../../components/badges.js";
import { OutsideLink } from "../../components/external-link.js";
import { Empty, Loaded, More, Problem } from "../../components/query-status.js";
import { Sentence } from "../../components/server-text.js";
import { When } from "../../components/time.js";
import { Link, useAddress } from "../../routing/route.js";
import { RetryButton } from "../fleet/jobs.js";

const PAGE = 50;
const STATES = ["unread", "snoozed", "read", "all"];
const ICONS: ReadonlyMap<string, LucideIcon> = new Map([
  ["notification", Bell],
  ["issue", CircleDot],
  ["review", ShieldAlert],
]);

export function InboxCount(): ReactNode {
  const [page] = usePages("TriageService/ListInbox", { state: "unread", limit: PAGE }).data ?? [];
  if (!page?.items.length) return null;
  return <span className="note">{`${page.items.length}${page.next_page_token && "+"}`}</span>;
}

export function InboxView(): ReactNode {
  const { state = "unread" } = useAddress();
  const inbox = usePages("TriageService/ListInbox", { state, limit: PAGE });
  return (
    <>
      <nav className="toolbar tabs" aria-label="Items">
        {STATES.map((it) => (
          <Link key={it} to={{ view: "inbox", state: it }} aria-current={it === state ? "page" : undefined}>
            {it}
          </Link>
        ))}
      </nav>
      <Loaded query={inbox}>
        {(pages) =>
          pages[0]?.items.length === 0 ? (
            <Empty Icon={Inbox} title={state === "unread" ? "Nothing needs you" : "Nothing here"}>
              Subscribe to an issue to hear of its changes. Notifications, stuck reviews and work that an agent gave up
              on come here too.
            </Empty>
          ) : (
            <div className="page narrow">
              <ul className="inbox panel">
                {pages.flatMap(({ items }) => items.map((item) => <Item key={item.id} item={item} />))}
              </ul>
              <More pages={inbox} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function Item({ item }: { item: InboxItem }): ReactNode {
  const { id, kind, title, state, issue_id } = item;
  const { canWrite } = useRepository();
  const mark = useWrite("TriageService/MarkInboxItem");
  const capture = useWrite("TriageService/CaptureInboxItem");
  const hand = useWrite("TriageService/HandInboxItem");
  const isSettled = state === "captured" || state === "handed";
  const Icon = ICONS.get(kind) ?? TriangleAlert;
  return (
    <li data-state={state} data-kind={kind}>
      <Icon />
      <div>
        <p className="line">
          <strong>
            {issue_id ? (
              <Link to={{ view: "issue", id: issue_id }}>{title}</Link>
            ) : kind === "review" ? (
              <Link to={{ view: "reviews" }}>{title}</Link>
            ) : kind === "runner" ? (
              <Link to={{ view: "fleet" }}>{title}</Link>
            ) : (
              <OutsideLink href={item.url}>{title}</OutsideLink>
            )}
          </strong>
          {state === "snoozed" && (
            <Badge tone="amber">
              Back <When time={item.snoozed_until} />
            </Badge>
          )}
          {state === "captured" && <Badge tone="green">Captured as {issue_id}</Badge>}
          {state === "handed" && <Badge tone="blue">Handed to an agent</Badge>}
          <span className="quiet">
            <When time={item.created_at} />
          </span>
        </p>
        <p className="summary" dir="auto">
          <Sentence text={item.summary} />
        </p>
        {item.log && (
          <details>
            <summary>The end of the log</summary>
            <pre>{item.log}</pre>
          </details>
        )}
        {!isSettled && (
          <div className="buttons">
            {kind === "review" && (
              <Link to={{ view: "reviews" }} className="button">
                <ShieldAlert /> See the findings
              </Link>
            )}
            {item.job_id && <RetryButton id={item.job_id} />}
            {state === "unread" ? (
              <button type="button" onClick={() => mark.send({ id, state: "read" })}>
                <Check /> Mark read
              </button>
            ) : (
              <button type="button" onClick={() => mark.send({ id, state: "unread" })}>
                <Mail /> Mark unread
              </button>
            )}
            {state !== "snoozed" && (
              <button type="button" onClick={() => mark.send({ id, state: "snoozed" })}>
                <Clock /> Snooze a day
              </button>
            )}
            {canWrite && !issue_id && (
              <button type="button" onClick={() => capture.send({ id })}>
                <MessageSquarePlus /> Make an issue
              </button>
            )}
            {canWrite && item.notification_id && (
              <button type="button" onClick={() => hand.send({ id })}>
                <Bot /> Hand to an agent
              </button>
            )}
          </div>
        )}
        <Problem error={mark.error ?? capture.error ?? hand.error} />
      </div>
    </li>
  );
}
