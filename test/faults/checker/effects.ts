import { createHash } from "node:crypto";
import type { Event, Verdict } from "../../../libs/contracts/index.js";
import type { Json } from "../../support/call.js";
import { type History, type Operation, repositoryOf } from "../history.js";

/**
 * An effect is a sentence such as `acme/shop#shop-1 is closed`. Answers, events and the final state are all put into
 * these words, so that they can be compared.
 */
export interface Promised {
  /** What the log has to record. */
  readonly logged: readonly string[];
  /** What no later call of the run undoes, except a deletion, and so has to be in the final state too. */
  readonly lasting: readonly string[];
}

/** The `owner/name#id` that an effect on an issue starts with. */
export function subjectOf(effect: string): string {
  return effect.split(" ", 1)[0] ?? "";
}

export function leaseHash(leaseId: string): string {
  return createHash("sha256").update(leaseId).digest("base64url");
}

export function notified(notificationId: string): string {
  return `${notificationId} is triaged`;
}

export function reviewed(repository: string, { digest, findings }: Pick<Verdict, "digest" | "findings">): string[] {
  return findings.flatMap(({ text }) => [
    `${repository} was advised: ${text}`,
    `${repository} ${digest} needs: ${text}`,
  ]);
}

/** What an acknowledgement says has happened. */
export function promisedBy(operation: Operation): Promised {
  const { method, request, answer } = operation;
  const issue = (id: string): string => `${repositoryOf(operation)}#${id}`;
  const logged = (...effects: string[]): Promised => ({ logged: effects, lasting: [] });
  const lasting = (...effects: string[]): Promised => ({ logged: effects, lasting: effects });
  switch (method.split("/")[1]) {
    case "CreateIssue":
      return lasting(`${issue(answer.issue.id)} is titled ${request.fields.title}`);
    case "CreateIssues": {
      const idOf = (target: string): string => answer.ids[target] ?? target.split("#").at(-1);
      const planned: Json[] = request.issues;
      const titles = planned.map(({ key, fields }) => `${issue(idOf(key))} is titled ${fields.title}`);
      const edges = planned.flatMap(({ key, parent = [], depends_on }) =>
        [parent, depends_on].flat().map((target) => `${issue(idOf(key))} depends on ${idOf(target)}`),
      );
      return { logged: [...titles, ...edges], lasting: titles };
    }
    case "UpdateIssue":
      return lasting(`${issue(request.id)} has the label ${request.add_labels[0]}`);
    case "DeleteIssue":
      return logged(`${issue(request.id)} is deleted`);
    case "CaptureIssue": {
      const filed = `${issue(answer.issue.id)} is titled ${answer.issue.title}`;
      const said = `${issue(answer.issue.id)} was told ${request.current_behavior}`;
      return {
        logged: [filed, said, `${issue(answer.issue.id)} captured ${request.current_behavior}`],
        lasting: [filed],
      };
    }
    case "AddComment":
      return lasting(`${issue(request.id)} has the comment ${request.text}`);
    case "AddEdge":
      return logged(`${issue(request.from)} depends on ${request.to.split("#").at(-1)}`);
    case "ClaimWork":
      return answer.lease ? logged(`${issue(answer.issue.id)} is leased as ${leaseHash(answer.lease.id)}`) : logged();
    case "RenewLease":
      return logged(`${issue(request.id)} is held until ${answer.lease.expires_at}`);
    case "ReleaseIssue":
      return logged(`${issue(request.id)} is released for ${request.reason}`);
    case "CloseIssue":
      return lasting(`${issue(request.id)} is closed`);
    case "ImportIssues":
      return lasting(...request.ids.map((id: string) => `${issue(id)} is titled Imported ${id}`));
    case "RequestReview":
      return answer.result ? lasting(...reviewed(repositoryOf(operation), answer.result)) : logged();
    case "SubmitReply": {
      const [, finding] = /^MINOR \S+ (.*)/.exec(request.text) ?? [];
      return finding
        ? lasting(`${repositoryOf(operation)} was advised: ${finding}`)
        : logged(`${request.request_id} had an intent judged`);
    }
    case "Webhook": {
      const id = `hub:${issue(request.number)}:comment-${request.comment}`;
      return {
        logged: [notified(id), `${id} is in an inbox`, `hub:${issue(request.number)} says ${request.text}`],
        lasting: [notified(id)],
      };
    }
    case "SyncSource": {
      if (answer.source.error) return logged();
      if (request.removed) return logged(`${issue(request.id)} left its source`, `${issue(request.id)} is deleted`);
      const titled = `${issue(request.id)} is titled ${request.title}`;
      return {
        logged: [`${issue(request.id)} was read as ${request.status} ${request.title}`, titled],
        lasting: request.status === "todo" ? [titled] : [],
      };
    }
    case "GetIssue":
    case "StageImport":
      return logged();
    default:
      throw new Error(`the checker does not know what ${method} promises`);
  }
}

export function recordedBy({ repository, request_id, body }: Event): string[] {
  const about = (id: string | undefined, ...effects: string[]): string[] =>
    effects.map((effect) => `${repository}#${id} ${effect}`);
  // A capture's words become a line of a new issue's description, or of a comment on the issue that it joins.
  const told = (text = ""): string[] => text.split("\n").map((line) => `was told ${line}`);
  switch (body?.$case) {
    case "issue_created":
      return about(
        body.value.issue_id,
        `is titled ${body.value.fields?.title}`,
        ...told(body.value.fields?.description),
      );
    case "issue_updated":
      return about(body.value.issue_id, ...body.value.added_labels.map((label) => `has the label ${label}`));
    case "issue_deleted":
      return about(body.value.issue_id, "is deleted");
    case "comment_added":
      return about(body.value.issue_id, `has the comment ${body.value.text}`, ...told(body.value.text));
    case "sentence_captured":
      return about(body.value.issue_id, `captured ${body.value.current_behavior}`);
    case "edge_added":
      return about(body.value.edge?.issue_id, `depends on ${body.value.edge?.depends_on_id}`);
    case "issue_imported": {
      const edges = body.value.added_edges.map(({ depends_on_id }) => `depends on ${depends_on_id}`);
      return about(body.value.issue_id, `is titled ${body.value.fields?.title}`, ...edges);
    }
    case "issue_claimed":
      return about(
        body.value.issue_id,
        `is leased as ${body.value.lease_hash}`,
        `is held until ${body.value.expires_at}`,
      );
    case "lease_renewed":
      return about(body.value.issue_id, `is held until ${body.value.expires_at}`);
    case "issue_released":
      return about(body.value.issue_id, `is released for ${body.value.reason}`);
    case "issue_closed":
      return about(body.value.issue_id, "is closed");
    case "issue_synced":
      if (body.value.imported_fields?.deleted) return about(body.value.issue_id, "is deleted");
      return body.value.fields?.title ? about(body.value.issue_id, `is titled ${body.value.fields.title}`) : [];
    case "source_item_changed": {
      const { issue_id, status, title } = body.value.item ?? {};
      return about(issue_id, `was read as ${status?.name} ${title}`);
    }
    case "source_item_removed":
      return about(`${body.value.item?.source}:${body.value.item?.id}`, "left its source");
    case "intent_judged":
      return [`${request_id} had an intent judged`];
    case "round_finished":
      return body.value.verdict ? reviewed(repository, body.value.verdict) : [];
    case "notification_triaged":
      return [notified(body.value.triaged?.notification?.id ?? "")];
    case "thread_text_recorded":
      return [`${body.value.thread_id} says ${body.value.text?.text}`];
    case "inbox_item_added":
      return [`${body.value.item?.notification_id} is in an inbox`];
    default:
      return [];
  }
}

/** What an event is the only one to say in a run, whichever request or replica is behind it. */
export function singleFactOf(event: Event): string | undefined {
  const { repository, body } = event;
  switch (body?.$case) {
    case "intent_judged":
      return `${repository} judged the intent of ${body.value.change}`;
    case "round_finished":
      return `${repository} reviewed ${body.value.verdict?.digest}`;
    case "inbox_item_added": {
      const { notification_id, account } = body.value.item ?? {};
      return notification_id ? `${account} was told of ${notification_id}` : undefined;
    }
    // A claim and its release are written back, and bring the task to where it was.
    case "source_item_changed":
      return body.value.item?.status?.name === "draft" ? recordedBy(event)[0] : undefined;
    case "source_item_removed":
    case "issue_synced":
    case "notification_triaged":
    case "thread_text_recorded":
      return recordedBy(event)[0];
    default:
      return undefined;
  }
}

export function shownBy(issues: History["issues"]): string[] {
  return [...issues].flatMap(([name, { title, closed, comments, labels = [] }]) => [
    `${name} is titled ${title}`,
    ...(closed ? [`${name} is closed`] : []),
    ...labels.map((label) => `${name} has the label ${label}`),
    ...comments.map((text) => `${name} has the comment ${text}`),
  ]);
}
