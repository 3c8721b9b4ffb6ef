import "./milestones.css";
import { Flag } from "lucide-react";
import type { ReactNode } from "react";
import { useRead } from "../../api/hooks.js";
import { useIssueStates } from "../../api/issue-states.js";
import { useRepository } from "../../api/repository.js";
import type { Milestone } from "../../api/types.js";
import { Priority, Progress } from "../../components/badges.js";
import { escapeCommas } from "../../components/comma-list.js";
import { displayStatus, IssueLink } from "../../components/issue-link.js";
import { Empty, Loaded } from "../../components/query-status.js";
import { Rows } from "../../components/rows.js";
import { Link } from "../../routing/route.js";
import { BurnUp, untilToday } from "./burn-up.js";

/** A milestone's issue list starts expanded if it has at most this many issues. */
const MAX_EXPANDED = 15;

export function MilestonesView(): ReactNode {
  const query = useRead("TrackerService/ListMilestones", { ref: useRepository().ref });
  return (
    <Loaded query={query}>
      {({ milestones, unlabeled, total }) =>
        milestones.length === 0 ? (
          <Empty Icon={Flag} title="No milestones yet">
            Give some issues a label such as <code>milestone:v1</code>, and their progress is charted here.
          </Empty>
        ) : (
          <div className="page milestones">
            {milestones.map((milestone) => (
              <MilestoneCard key={milestone.label} milestone={milestone} />
            ))}
            <p className="quiet">
              In no milestone: {unlabeled.toLocaleString()} of {total.toLocaleString()} issues.
            </p>
          </div>
        )
      }
    </Loaded>
  );
}

function MilestoneCard({ milestone }: { milestone: Milestone }): ReactNode {
  const { name, label, total, done, in_progress, open, heads, epics, loose } = milestone;
  const { ref } = useRepository();
  const burnUp = useRead("TrackerService/GetBurnUp", { ref, label });
  const rows: { member: Milestone["heads"][number] | null; note?: string; isChild?: boolean }[] = [
    ...heads.map((member) => ({ member })),
    ...epics.flatMap((epic) => [
      { member: epic.issue, note: `${epic.done}/${epic.total}` },
      ...epic.children.map((member) => ({ member, isChild: true })),
    ]),
    ...loose.map((member) => ({ member })),
  ];
  const states = useIssueStates(rows.flatMap(({ member }) => (member?.category === "open" ? member.id : [])));
  return (
    <section className="milestone panel" aria-label={name}>
      <header className="line">
        <h2>
          <Link to={{ label: escapeCommas(label) }}>{name}</Link>
        </h2>
        <strong>{Math.floor((100 * done) / total)}%</strong>
      </header>
      <Progress done={done} active={in_progress} total={total} />
      <p className="quiet">
        {done} done · {in_progress} in progress · {open} open
      </p>
      <Loaded query={burnUp}>{({ days }) => <BurnUp days={ref === "" ? untilToday(days) : days} />}</Loaded>
      <details open={total <= MAX_EXPANDED}>
        <summary>{total === 1 ? "1 issue" : `${total.toLocaleString()} issues`}</summary>
        <Rows items={rows}>
          {({ member, note, isChild }) =>
            member && (
              <li key={member.id} className={isChild ? "child" : undefined}>
                <IssueLink
                  id={member.id}
                  title={member.title}
                  status={displayStatus({ ...member, blocked: states.get(member.id)?.lane === "Stalled" })}
                />
                {note && <span className="quiet">{note}</span>}
                <Priority priority={member.priority} />
              </li>
            )
          }
        </Rows>
      </details>
    </section>
  );
}
