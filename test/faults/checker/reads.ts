import { deletedIn, type History, READ, repositoryOf, type Violation } from "../history.js";
import { promisedBy, shownBy, subjectOf } from "./effects.js";

/** A read shows every write to its issue that any client had seen acknowledged before the read was sent. */
export function* checkReads({ operations, log }: History): Iterable<Violation> {
  const promises = new Map<string, { effect: string; since: number }[]>();
  for (const operation of operations.filter(({ answer }) => answer)) {
    const { logged, lasting } = promisedBy(operation);
    for (const effect of [...lasting, ...logged.filter((effect) => effect.endsWith(" is deleted"))]) {
      const issue = subjectOf(effect);
      promises.set(issue, [...(promises.get(issue) ?? []), { effect, since: operation.endedAt }]);
    }
  }
  const deleted = deletedIn(log);
  for (const read of operations.filter(({ method }) => method === READ)) {
    const issue = `${repositoryOf(read)}#${read.request.id}`;
    // Any other failure is a bad answer.
    if (!read.answer && (read.refusal?.reason !== "issue_not_found" || deleted.has(issue))) continue;
    const shown = read.answer ? shownBy(new Map([[issue, read.answer]])) : [];
    const missed = promises.get(issue)?.find(({ effect, since }) => since <= read.sentAt && !shown.includes(effect));
    if (missed)
      yield { kind: "stale read", detail: `a read missed "${missed.effect}", ${read.sentAt - missed.since} ms later` };
  }
}
