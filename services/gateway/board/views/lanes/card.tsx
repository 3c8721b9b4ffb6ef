import { Link2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Card } from "../../api/types.js";
import { Badge, Person, Priority, TypeIcon } from "../../components/badges.js";
import { Link } from "../../routing/route.js";
import { LANES } from "./lanes.js";

const LABELS_SHOWN = 2;

/** A card with an `excerpt` is a search result. It appears outside the lanes, so it shows its lane as a badge. */
export function IssueCard({ card, excerpt }: { card: Card; excerpt?: string }): ReactNode {
  const { id, title, type, priority, assignee, labels, blocked_by, blocks, ready, lane } = card;
  return (
    <Link to={{ view: "issue", id }} className="card panel" data-category={card.category}>
      <span className="line">
        <TypeIcon type={type} />
        <bdi className="id">{id}</bdi>
        {blocked_by + blocks > 0 && (
          <span className="edges" title={`Links: ${blocked_by} out, ${blocks} in`}>
            <Link2 /> {blocked_by + blocks}
          </span>
        )}
        {excerpt !== undefined && !ready && <Badge tone={LANES.get(lane)?.tone}>{lane}</Badge>}
        {ready && <Badge tone="green">Ready</Badge>}
        <Priority priority={priority} />
      </span>
      <bdi className="title">{title}</bdi>
      {excerpt && excerpt !== title && <bdi className="quiet">{excerpt}</bdi>}
      <span className="line about">
        <Person name={assignee} />
        {labels.slice(0, LABELS_SHOWN).map((label) => (
          <bdi key={label} className="label">
            {label}
          </bdi>
        ))}
        {labels.length > LABELS_SHOWN && <span className="label">+{labels.length - LABELS_SHOWN}</span>}
      </span>
    </Link>
  );
}
