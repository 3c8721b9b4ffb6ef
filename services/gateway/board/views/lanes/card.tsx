import { Link2 } from "lucide-react";
import { type ReactNode, useContext } from "react";
import { type IssueState, useIssueStates } from "../../api/issue-states.js";
import type { Card } from "../../api/types.js";
import { Badge, holderName, Person, Priority, TypeIcon } from "../../components/badges.js";
import { Link } from "../../routing/route.js";
import { LANES } from "./lanes.js";
import { SelectionContext } from "./selection.js";

const LABELS_SHOWN = 2;

interface Props {
  readonly card: Card;
  readonly excerpt: string | undefined;
  readonly state: IssueState | undefined;
}

/** A card with an `excerpt` is a search result. It appears outside the lanes, so it shows its lane as a badge. */
function IssueCard({ card, excerpt, state }: Props): ReactNode {
  const { id, title, type, priority, assignee, labels, blocked_by, blocks, ready, lane } = card;
  const selection = useContext(SelectionContext);
  const isSelected = selection?.ids.has(id) ?? false;
  const toggle = (): void => selection?.set([id], !isSelected);
  return (
    <div className="selectable" data-selected={isSelected}>
      {/* The key `x` selects the card, so the checkbox is not one more stop for Tab. */}
      {selection && (
        <input type="checkbox" tabIndex={-1} aria-label={`Select ${id}`} checked={isSelected} onChange={toggle} />
      )}
      <Link
        to={{ view: "issue", id }}
        className="card panel"
        data-category={card.category}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === "x" && !ctrlKey && !metaKey && toggle()}
      >
        <span className="line">
          <TypeIcon type={type} />
          <bdi className="id">{id}</bdi>
          {blocked_by + blocks > 0 && (
            <span className="edges" title={`Links: ${blocked_by} out, ${blocks} in`}>
              <Link2 /> {blocked_by + blocks}
            </span>
          )}
          {excerpt !== undefined && !ready && <Badge tone={LANES.get(lane)?.tone}>{LANES.get(lane)?.title}</Badge>}
          {ready && <Badge tone="green">Ready</Badge>}
          <Priority priority={priority} />
        </span>
        <bdi className="title">{title}</bdi>
        {excerpt && excerpt !== title && <bdi className="quiet">{excerpt}</bdi>}
        {state?.reason && <bdi className="quiet reason">{state.reason}</bdi>}
        <span className="line about">
          <Person name={state?.claim ? holderName(state.claim) : assignee} />
          {labels.slice(0, LABELS_SHOWN).map((label) => (
            <bdi key={label} className="label">
              {label}
            </bdi>
          ))}
          {labels.length > LABELS_SHOWN && <span className="label">+{labels.length - LABELS_SHOWN}</span>}
        </span>
      </Link>
    </div>
  );
}

export function IssueCards({ cards }: { cards: readonly (Card & { excerpt?: string })[] }): ReactNode {
  const states = useIssueStates(
    cards.filter(({ ready, category }) => !ready && category !== "closed").map(({ id }) => id),
  );
  return cards.map((card) => (
    <IssueCard key={card.id} card={card} excerpt={card.excerpt} state={states.get(card.id)} />
  ));
}
