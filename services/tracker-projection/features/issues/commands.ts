import { Role } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { CommandOptions } from "../../../../libs/server/event-store/event-store.js";
import { dueEvents } from "../../model/issues/decide-due.js";
import type { FieldContext } from "../../model/issues/fields.js";
import type { IssueRow } from "../../store/tables.js";
import type { TrackerSession, TrackerView } from "../../store/tracker-view.js";

/** Who gives a command, when, and under which settings: all that a decision needs beside the issue. */
export interface Acting extends FieldContext {
  readonly account: string;
  readonly agent: string;
  readonly isMaintainer: boolean;
}

export async function actingOf({ view, now }: TrackerSession, { actor, repository }: Call): Promise<Acting> {
  const { settings } = await view.repository();
  return {
    account: actor.account,
    agent: actor.label,
    isMaintainer: repository.role >= Role.ROLE_MAINTAIN,
    now,
    settings,
  };
}

/**
 * The issue that a command is about. If its lease or deferral has ended since the sweeper last looked, that is
 * recorded first, so no decision has to compare times.
 */
export async function issueToChange(session: TrackerSession, id: string): Promise<IssueRow> {
  await session.append(...dueEvents(await session.view.issue(id), session.now));
  return session.view.issue(id);
}

/** For a command that will change this issue. One that changes a text also reads the words that it is found by. */
export function aboutIssue(id: string, { texts = false } = {}): CommandOptions<TrackerView> {
  return {
    expect(view) {
      const keys = [view.key(id.trim())];
      view.issues.expect(keys);
      view.texts.expect(keys);
      if (texts) view.words.expect(keys);
    },
  };
}
