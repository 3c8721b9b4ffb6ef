import { Circle, CircleCheck, CircleDotDashed, CircleMinus, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { type Address, Link } from "../routing/route.js";
import type { Tone } from "./badges.js";

export type Standing = "open" | "in_progress" | "blocked" | "closed";

const MARKS: Readonly<Record<Standing, readonly [LucideIcon, Tone, string]>> = {
  open: [Circle, "green", "Open"],
  in_progress: [CircleDotDashed, "blue", "In progress"],
  blocked: [CircleMinus, "amber", "Blocked"],
  closed: [CircleCheck, "violet", "Closed"],
};

/** What the API calls a far end that the caller may not see. */
export const HIDDEN = "(hidden)";

/** Where an id leads, which may be `owner/name#id`. A position means nothing in another repository. */
export function addressOfIssue(id: string): Address {
  const [, repo, farId] = /^([^/#\s]+\/[^/#\s]+)#(.+)$/.exec(id) ?? [];
  return repo ? { repo, ref: "", view: "issue", id: farId } : { view: "issue", id };
}

export function standingOf(issue: {
  category?: string;
  status?: string;
  closed?: boolean;
  blocked?: boolean;
}): Standing {
  const word = issue.category ?? issue.status;
  if (issue.closed || word === "closed") return "closed";
  if (word === "in_progress" || word === "in_review" || word === "hooked") return "in_progress";
  return issue.blocked || word === "blocked" ? "blocked" : "open";
}

/** An issue in one line. */
export function IssueLink({ id, title, standing }: { id: string; title: string; standing?: Standing }): ReactNode {
  if (id === HIDDEN) return <span className="issue-link quiet">An issue in a repository that you cannot see</span>;
  // A run on a forge's thread may have no issue.
  if (id === "") return <bdi className="issue-link">{title}</bdi>;
  const [Icon, tone, label] = standing ? MARKS[standing] : [];
  return (
    <Link to={addressOfIssue(id)} className="issue-link" title={title}>
      {Icon && <Icon className={`mark ${tone}`} role="img" aria-hidden={false} aria-label={label} />}
      <bdi className="id">{id}</bdi> <bdi className="title">{title}</bdi>
    </Link>
  );
}
