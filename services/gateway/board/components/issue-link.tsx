import { Circle, CircleCheck, CircleDotDashed, CircleMinus, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Category } from "../api/types.js";
import { Link, type Route } from "../routing/route.js";
import type { Tone } from "./badges.js";

export type DisplayStatus = Category | "blocked";

const STATUS_ICONS: Readonly<Record<DisplayStatus, readonly [LucideIcon, Tone, string]>> = {
  open: [Circle, "green", "Open"],
  in_progress: [CircleDotDashed, "blue", "In progress"],
  blocked: [CircleMinus, "amber", "Blocked"],
  closed: [CircleCheck, "violet", "Closed"],
};

/** The id that the API returns for an issue in a repository that the caller cannot see. */
export const HIDDEN_ID = "(hidden)";

/** `id` may be `owner/name#id`. Such a route drops `ref`, because positions are specific to one repository. */
export function issueRoute(id: string): Route {
  const [, repo, localId] = /^([^/#\s]+\/[^/#\s]+)#(.+)$/.exec(id) ?? [];
  return repo ? { repo, ref: "", view: "issue", id: localId } : { view: "issue", id };
}

export function displayStatus(issue: {
  category?: Category;
  status?: string;
  closed?: boolean;
  blocked?: boolean;
}): DisplayStatus {
  const state = issue.category ?? issue.status;
  if (issue.closed || state === "closed") return "closed";
  if (state === "in_progress" || state === "in_review" || state === "hooked") return "in_progress";
  return issue.blocked || state === "blocked" ? "blocked" : "open";
}

export function IssueLink({ id, title, status }: { id: string; title: string; status?: DisplayStatus }): ReactNode {
  if (id === HIDDEN_ID) return <span className="issue-link quiet">An issue in a repository that you cannot see</span>;
  // A run on a forge thread may have no issue.
  if (id === "") return <bdi className="issue-link">{title}</bdi>;
  const [Icon, tone, label] = status ? STATUS_ICONS[status] : [];
  return (
    <Link to={issueRoute(id)} className="issue-link" title={title}>
      {Icon && <Icon className={`mark ${tone}`} role="img" aria-hidden={false} aria-label={label} />}
      <bdi className="id">{id}</bdi> <bdi className="title">{title}</bdi>
    </Link>
  );
}
