import { type Issue, Role } from "../../../../libs/contracts/index.js";
import type { Codec } from "../../../../libs/contracts/service-definition.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { CommandOptions } from "../../../../libs/server/event-store/event-store.js";
import type { Locks } from "../../../../libs/server/event-store/session.js";
import type { CommandContext } from "../../model/command-context.js";
import { decideDue } from "../../model/issues/decide-due.js";
import { toIssue } from "../../model/issues/messages.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerSession, TrackerStore, TrackerView } from "../../store/tracker-view.js";
import { extendLeaseForStalls } from "../stalls/extend-leases.js";

export async function commandContext(
  { view, now }: { view: TrackerState; now: number },
  call: Call,
): Promise<CommandContext> {
  const { settings } = await view.repository();
  const { account, label: agent } = call.actor;
  return { account, agent, isMaintainer: call.repository.role >= Role.ROLE_MAINTAIN, now, settings };
}

/**
 * Loads the issue that a command changes. If its lease or deferral has ended and the sweeper has not recorded that yet,
 * this appends the event first, so that no decision has to compare times.
 */
export async function issueToChange(session: TrackerSession, id: string): Promise<IssueRow> {
  await endWhatIsDue(session, (await session.view.issue(id)).key);
  return session.view.issue(id);
}

/** Appends the events for a loaded issue's lease or deferral, if that has ended. */
export async function endWhatIsDue(session: TrackerSession, key: string): Promise<void> {
  await extendLeaseForStalls(session, session.view.node(key));
  await session.append(...decideDue(session.view.node(key), session.now));
}

/** Has an issue's rows loaded in the transaction's first query. A command that changes a text also needs `words`. */
export function prefetchIssue(id: string, { words = false } = {}): CommandOptions<TrackerView> {
  return {
    expect(view) {
      const keys = [view.key(id.trim())];
      view.repositories.expect([view.repositoryId]);
      view.issues.expect(keys);
      view.texts.expect(keys);
      if (words) view.words.expect(keys);
    },
  };
}

/** Runs a command that changes one existing issue. */
export function issueCommand<Response>(
  store: TrackerStore,
  call: Call,
  codec: Codec<Response>,
  { id, locks }: { id: string; locks?: Locks | undefined },
  work: (session: TrackerSession, issue: IssueRow, context: CommandContext) => Promise<Response>,
): Promise<Response> {
  const run = async (session: TrackerSession): Promise<Response> =>
    work(session, await issueToChange(session, id), await commandContext(session, call));
  return store.command(call, codec, run, { ...prefetchIssue(id, { words: true }), locks });
}

/** Returns an issue with its texts, as a response contains it. */
export async function readIssue(state: TrackerState, id: string): Promise<Issue> {
  const issue = await state.issue(id);
  return toIssue(issue, await state.textsOf(issue));
}
