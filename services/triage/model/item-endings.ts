import type { Event, InboxItem } from "../../../libs/contracts/index.js";

/** An event that can end the cause of some inbox items. */
export interface Ending {
  readonly event: Event;
  ends(item: InboxItem): boolean;
}

type Test = (item: InboxItem) => boolean;

/** Returns the ending that another service's event is, if it is one. */
export function endingOf(event: Event): Ending[] {
  const ends = testFor(event);
  return ends ? [{ event, ends }] : [];
}

function testFor({ body, position, time }: Event): Test | undefined {
  // An item of release 0.1.0 has no position. It is older than any event that is handled now.
  const isEarlier = (item: InboxItem): boolean => (item.cause_position ?? 0) < position;
  const ofJob =
    ({ job_id, issue_id }: { job_id?: string; issue_id: string }): Test =>
    (item) =>
      item.kind === "job" && isEarlier(item) && (item.job_id === job_id || (!!issue_id && item.issue_id === issue_id));
  const about =
    (kind: string, subject: string | undefined, place?: string): Test =>
    (item) =>
      item.kind === kind && isEarlier(item) && item.subject === subject && (place ?? item.place) === item.place;
  // A review's position is in another service's log, so only the times can be compared.
  const ofJobOrItsReview =
    (names: { job_id?: string; issue_id: string }): Test =>
    (item) =>
      item.kind === "review"
        ? item.subject === (names.issue_id || names.job_id) && Date.parse(item.created_at) <= Number(time)
        : ofJob(names)(item);
  const ofBranch =
    (names: { issue_id: string }): Test =>
    (item) =>
      item.needs === "merge" && ofJob(names)(item);
  const ofEpic =
    (id: string | undefined): Test =>
    (item) =>
      item.needs === "close" && isEarlier(item) && item.issue_id === id;

  switch (body?.$case) {
    case "job_retried":
    case "issue_closed":
    case "issue_deleted":
      return ofJobOrItsReview(body.value);
    case "epic_finished":
      return ofEpic(body.value.issue_id);
    case "edge_added":
      return body.value.edge?.type === "parent-child" ? ofEpic(body.value.edge.depends_on_id) : undefined;
    case "plan_approved":
    case "job_stuck":
    case "rework_requested":
    case "job_review_ended":
      return ofJob(body.value);
    case "run_started": {
      const { role, dispatch_id } = body.value;
      // The end of a thread's run names its dispatch, and no job.
      const resumes: Test = (item) => item.needs === "budget" && !!dispatch_id && about("job", dispatch_id)(item);
      if (role !== "implementer") return resumes;
      return (item) => resumes(item) || ofJob(body.value)(item);
    }
    case "issue_updated": {
      const { issue_id, fields } = body.value;
      const reopens = fields?.status === "open";
      if (!fields?.deliver) return reopens ? ofBranch(body.value) : undefined;
      return (item) => ofEpic(issue_id)(item) || (reopens && ofBranch(body.value)(item));
    }
    case "issue_released":
      return body.value.status === "open" ? ofBranch(body.value) : undefined;
    case "runner_resumed":
      return about("runner", body.value.runner, body.value.host);
    case "base_recovered":
    case "base_issue_closed":
      return (item) => about("base", body.value.branch)(item) && item.issue_id === body.value.issue_id;
    case "change_opened":
      return about("review", body.value.change);
    case "rounds_granted":
      return about("review", body.value.change, body.value.gate);
    case "findings_waived":
      return body.value.state === "passed" ? about("review", body.value.change, body.value.gate) : undefined;
    case "fix_accepted":
      return about("review", body.value.verdict?.change, body.value.verdict?.gate);
    default:
      return undefined;
  }
}
