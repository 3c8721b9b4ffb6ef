import type { Event } from "../../../libs/contracts/index.js";
import {
  deletedIn,
  describeEvent,
  describeOperation,
  type History,
  type Operation,
  repositoryOf,
  type Violation,
} from "../history.js";
import { promisedBy, recordedBy, shownBy, singleFactOf, subjectOf } from "./effects.js";

/** What clients that collide have to expect. */
const FAIR_REFUSALS = ["issue_claimed", "issue_not_ready", "lease_lost", "dependency_cycle"];

/** What was acknowledged is in the log and, unless it has been undone, in the final state. */
export function* checkNothingLost({ operations, log, ...final }: History): Iterable<Violation> {
  const [recorded, shown] = [new Set(log.flatMap(recordedBy)), new Set([...shownBy(final.issues), ...final.shown])];
  const deleted = deletedIn(log);
  for (const name of deleted)
    if (final.issues.has(name)) yield { kind: "lost write", detail: `${name} is not deleted` };
  for (const operation of operations.filter(({ answer }) => answer)) {
    const { logged, lasting } = promisedBy(operation);
    const missing = [
      ...logged.filter((effect) => !recorded.has(effect)).map((effect) => `the log lacks "${effect}"`),
      ...lasting
        .filter((effect) => !shown.has(effect) && !deleted.has(subjectOf(effect)))
        .map((effect) => `the final state lacks "${effect}"`),
    ];
    if (missing.length > 0) yield { kind: "lost write", detail: `${describeOperation(operation)}: ${missing[0]}` };
  }
}

/** However often a request was sent, one call at most has appended for it in each stream, and each thing once. */
export function* checkAppliedOnce({ log }: History): Iterable<Violation> {
  const earlier = new Map<string, Event[]>();
  for (const event of log.filter(({ request_id }) => request_id)) {
    const key = `${event.stream} ${event.request_id}`;
    const siblings = earlier.get(key) ?? [];
    const first = siblings.find(
      ({ causation_id, body }) =>
        causation_id !== event.causation_id || JSON.stringify(body) === JSON.stringify(event.body),
    );
    if (first) {
      const detail = `${event.request_id} appended both ${describeEvent(first)} and ${describeEvent(event)}`;
      yield { kind: "applied twice", detail };
    }
    earlier.set(key, [...siblings, event]);
  }
}

/** A webhook and a sync have no `request_id`, and two clients may ask for one review. Each still happens once. */
export function* checkHappenedOnce({ log }: History): Iterable<Violation> {
  const firsts = new Map<string, Event>();
  for (const event of log) {
    const fact = singleFactOf(event);
    if (fact === undefined) continue;
    const first = firsts.get(fact);
    if (!first) firsts.set(fact, event);
    else yield { kind: "applied twice", detail: `${describeEvent(first)} and ${describeEvent(event)} say "${fact}"` };
  }
}

/** Every call is answered in the end, and a "no" is for a fair reason and changes nothing. */
export function* checkAnswers({ operations, log }: History): Iterable<Violation> {
  const deleted = deletedIn(log);
  const applied = new Set(log.map(({ request_id }) => request_id));
  for (const operation of operations.filter(({ answer }) => !answer)) {
    const { refusal, attempts, request } = operation;
    const call = describeOperation(operation);
    if (!refusal) yield { kind: "bad answer", detail: `${call} got no answer in ${attempts} attempts` };
    else if (
      refusal.reason === "issue_not_found"
        ? !issuesNamedBy(operation).some((name) => deleted.has(name))
        : !FAIR_REFUSALS.includes(refusal.reason)
    ) {
      yield { kind: "bad answer", detail: `${call} got ${refusal.reason}: ${refusal.message}` };
    }
    // A refusal is not stored, so an earlier attempt that is still on its way may yet succeed.
    if (refusal && attempts === 1 && applied.has(request.request_id)) {
      yield { kind: "refused but applied", detail: `${call} got ${refusal.reason}, and has events` };
    }
  }
}

function issuesNamedBy(operation: Operation): string[] {
  const { id, from, to, issues } = operation.request;
  const names: string[] = [id, from, to, ...(issues?.[0].depends_on ?? [])].filter(Boolean);
  return names.map((name) => (name.includes("#") ? name : `${repositoryOf(operation)}#${name}`));
}
