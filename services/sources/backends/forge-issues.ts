/** What GitHub and Gitea have in common. */

import { type Fault, itemOrFault } from "../model/fault.js";
import type { Dependency, Item, Ref, Status } from "../model/item.js";
import { readBody } from "../model/metadata.js";
import { type BackendContext, type Comment, withAuthor } from "./backend.js";

export const OPEN: Status = { name: "open", category: "todo" };
export const CLOSED: Status = { name: "closed", category: "done" };

/** An issue that another issue links to. */
export interface Linked {
  /** `owner/name`. */
  readonly repo: string;
  readonly number: number;
  readonly isClosed: boolean;
}

/** Returns an edge to an issue that no source reads. Muster never sees that issue close, so only an open one blocks. */
export function outsideEdge(source: string, id: string, isClosed: boolean): Dependency {
  return { to: { source, kind: "task", id }, kind: isClosed ? "related" : "blocks" };
}

/** Returns the edge to a blocker, from an issue in the repository `ownRepo`. */
export function blockerEdge(blocker: Linked, ownRepo: string, { source, sourceFor }: BackendContext): Dependency {
  const { repo, number, isClosed } = blocker;
  const target = repo.toLowerCase() === ownRepo.toLowerCase() ? source : sourceFor(repo);
  if (!target) return outsideEdge(source, `${repo}#${number}`, isClosed);
  return { to: { source: target, kind: "task", id: String(number) }, kind: "blocks" };
}

/** A forge has dependencies between issues, but none on or of milestones. */
export function issueAdvice({ kind }: Ref): string | undefined {
  return kind === "task" ? "add it as a dependency of the issue" : undefined;
}

interface Milestone extends Timestamps, Record<"title" | "url", string> {
  readonly number: number;
  readonly description: string | null;
  readonly closed: boolean;
}

export function milestoneItem(found: Milestone, source: string, repo: string): Item | Fault {
  const { number, title, description, closed, url } = found;
  return itemOrFault({ kind: "project", id: String(number) }, url, () => {
    const body = readBody(description, { source, origin: `${new URL(url).host}/${repo}` });
    return { ...body, ...timesOf(found), title, url, status: closed ? CLOSED : OPEN, labels: [] };
  });
}

/** Posts a comment unless one of `existing` is from an earlier attempt, which a hidden marker shows. */
export async function postOnce(
  comment: Comment,
  existing: readonly { body: string }[],
  post: (body: string) => Promise<unknown>,
): Promise<void> {
  const marker = `<!-- muster:comment ${comment.id} -->`;
  if (!existing.some(({ body }) => body.includes(marker))) await post(`${withAuthor(comment)}\n\n${marker}`);
}

type Timestamps = Readonly<{ createdAt: string; updatedAt?: string | null }>;

/** Converts a server's timestamps to UTC with milliseconds, the only form that items store. */
export function timesOf({ createdAt, updatedAt }: Timestamps): Pick<Item, "created_at" | "updated_at"> {
  const utc = (time: string | null | undefined): string => (time ? new Date(time).toISOString() : "");
  return { created_at: utc(createdAt), updated_at: utc(updatedAt) };
}
