import { sql } from "kysely";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Issue } from "../../../../libs/contracts/index.js";
import {
  type FileDraftRequest,
  FileDraftResponse,
  type IntakeServiceDefinition,
} from "../../../../libs/contracts/internal.js";
import type { Call, Handlers } from "../../../../libs/server/bus/call.js";
import { decideJoin } from "../../model/intake/decide.js";
import { decideCreate } from "../../model/issues/decide.js";
import { evolveIssue, textChanges } from "../../model/issues/evolve.js";
import type { FieldContext } from "../../model/issues/fields.js";
import { storedMatchKey } from "../../model/issues/match-key.js";
import { presentIssue, toIssue } from "../../model/issues/messages.js";
import { derive } from "../../model/readiness/ready.js";
import { timeOfMs } from "../../model/time.js";
import type { Fact } from "../../model/tracker-event.js";
import { blankIssue, blankTexts } from "../../store/blank-rows.js";
import { nextIds } from "../../store/projections/ids.js";
import { wholeRows } from "../../store/reader.js";
import { readAt } from "../../store/snapshot.js";
import type { IssueRow } from "../../store/tables.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { commentsOf } from "../history/queries.js";

export function intakeHandlers(store: TrackerStore): Handlers<typeof IntakeServiceDefinition> {
  return {
    fileDraft(draft, call) {
      if (draft.preview) return readAt(store, call, "", (snapshot) => preview(snapshot, draft, call));
      return store.command(call, FileDraftResponse, async ({ view, append, now }) => {
        const existing = await findMatch(view, draft.sentence);
        const [id = ""] = existing ? [existing.id] : await nextIds(view, call.repository.prefix, 1);
        const { settings } = await view.repository();
        const events = existing ? await join(view, existing, draft, call) : [creation(id, draft, { settings, now })];
        await append(...events);
        return { created: !existing, changed: events.length > 0, issue: await presentIssue(view, id) };
      });
    },
  };
}

/** The oldest issue that is not closed and has the sentence's match key. */
async function findMatch(state: TrackerState, sentence: string): Promise<IssueRow | undefined> {
  const key = storedMatchKey(state.repositoryId, sentence);
  if (key === null) return undefined;
  const rows = await state.reader
    .from("issues")
    .$call(wholeRows("issues"))
    .where(sql<boolean>`match_key = ${key} and live and category <> 'closed'`)
    .orderBy(sql`substr(rank, 2)`)
    .limit(sql.lit(1))
    .execute();
  state.issues.addLoaded(rows);
  return rows[0];
}

function creation(id: string, { fields, sentence }: FileDraftRequest, context: FieldContext): EventBody {
  return decideCreate({ id, fields, labels: [], capturedSentence: sentence }, context);
}

async function join(
  state: TrackerState,
  issue: IssueRow,
  { remarks }: FileDraftRequest,
  call: Call,
): Promise<EventBody[]> {
  const { description, design, acceptance_criteria, notes } = await state.textsOf(issue);
  const comments = (await commentsOf(state, [issue.key])).map(({ text }) => text);
  return decideJoin(issue, [description, design, acceptance_criteria, notes, ...comments], remarks, call.actor.account);
}

async function preview(state: TrackerState, draft: FileDraftRequest, call: Call): Promise<FileDraftResponse> {
  const existing = await findMatch(state, draft.sentence);
  const issue = existing ? await presentIssue(state, existing.id) : await imagine(state, draft, call);
  return { created: !existing, changed: false, issue };
}

/** The issue that a draft would become, by the same rules that would make it. It has no id. */
async function imagine(state: TrackerState, draft: FileDraftRequest, { actor }: Call): Promise<Issue> {
  const [{ settings }, now, issueKey] = [await state.repository(), Date.now(), state.key("")];
  const fact: Fact = {
    id: "",
    type: "IssueCreated",
    body: creation("", draft, { settings, now }),
    repositoryId: state.repositoryId,
    position: 0,
    time: timeOfMs(now),
    account: actor.account,
    agent: actor.label,
    issueKey,
  };
  const before = blankIssue(issueKey);
  const after = derive({ ...evolveIssue(before, fact, settings), created_at: fact.time });
  return toIssue(after, { ...blankTexts(issueKey), ...textChanges(fact, before, after) });
}
