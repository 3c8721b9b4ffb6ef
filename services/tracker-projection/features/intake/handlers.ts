import { sql } from "kysely";
import type { EventBody } from "../../../../libs/contracts/event-body.js";
import type { Issue } from "../../../../libs/contracts/index.js";
import {
  type FileDraftRequest,
  FileDraftResponse,
  type IntakeServiceDefinition,
} from "../../../../libs/contracts/internal.js";
import { readDeliver } from "../../../../libs/domain/issues/vocabulary.js";
import type { Call, Handlers } from "../../../../libs/server/bus/call.js";
import { decideJoin } from "../../model/intake/decide.js";
import { decideCreate } from "../../model/issues/decide.js";
import { evolveIssue, textChanges } from "../../model/issues/evolve.js";
import type { FieldContext } from "../../model/issues/fields.js";
import { storedMatchKey } from "../../model/issues/match-key.js";
import { toIssue } from "../../model/issues/messages.js";
import { withReadiness } from "../../model/readiness/ready.js";
import { IssueRow, TextsRow } from "../../model/rows/issue.js";
import { timeOfMs } from "../../model/time.js";
import type { TrackerEvent } from "../../model/tracker-event.js";
import { nextIds } from "../../store/projections/ids.js";
import { readAt } from "../../store/snapshot.js";
import type { TrackerState } from "../../store/tracker-state.js";
import type { TrackerStore } from "../../store/tracker-view.js";
import { commentsOf } from "../history/queries.js";
import { readIssue } from "../issues/commands.js";
import { requireMayFileIssues } from "../issues/may-file.js";

export function intakeHandlers(store: TrackerStore): Handlers<typeof IntakeServiceDefinition> {
  return {
    fileDraft(draft, call) {
      if (draft.preview) return readAt(store, call, "", (snapshot) => preview(snapshot, draft, call));
      return store.command(call, FileDraftResponse, async ({ view, append, now }) => {
        await requireMayFileIssues(view, call.actor);
        const existing = await findMatch(view, draft);
        const [id = ""] = existing ? [existing.id] : await nextIds(view, call.repository.prefix, 1);
        const { settings } = await view.repository();
        const events = existing ? await join(view, existing, draft, call) : [creation(id, draft, { settings, now })];
        await append(...events);
        return {
          created: !existing,
          changed: events.length > 0,
          commented: hasComment(events),
          issue: await readIssue(view, id),
        };
      });
    },
  };
}

/** Finds the oldest issue that is not closed and has the same match key as the sentence. */
async function findMatch(
  state: TrackerState,
  { sentence, separate, fields }: FileDraftRequest,
): Promise<IssueRow | undefined> {
  const key = storedMatchKey(state.repositoryId, sentence);
  if (key === null || separate) return undefined;
  const sameSentence = state.from("issues").where(sql<boolean>`match_key = ${key} and live and category <> 'closed'`);
  // A request for a plan or a report would be lost in an issue that delivers something else. An approved plan has met it.
  const wanted = readDeliver(fields?.deliver ?? "") ?? fields?.deliver;
  const matches = fields?.deliver
    ? sameSentence.where(sql<boolean>`(deliver = ${wanted} or (planned and ${wanted} = 'plan'))`)
    : sameSentence;
  // Without its first character, which is the priority, the rank sorts by age.
  return (await state.issues.fetch(matches.orderBy(sql`substr(rank, 2)`).limit(sql.lit(1))))[0];
}

function creation(id: string, { fields, sentence }: FileDraftRequest, context: FieldContext): EventBody {
  return decideCreate({ id, fields, labels: [], capturedSentence: sentence }, context);
}

async function join(state: TrackerState, issue: IssueRow, draft: FileDraftRequest, call: Call): Promise<EventBody[]> {
  const { description, design, acceptance_criteria, notes } = await state.textsOf(issue);
  const comments = (await commentsOf(state, [issue.key])).map(({ text }) => text);
  const texts = [description, design, acceptance_criteria, notes, ...comments];
  return decideJoin(issue, texts, draft.remarks, call.actor.account);
}

async function preview(state: TrackerState, draft: FileDraftRequest, call: Call): Promise<FileDraftResponse> {
  const existing = await findMatch(state, draft);
  const issue = existing ? await readIssue(state, existing.id) : await previewNewIssue(state, draft, call);
  const commented = existing !== undefined && hasComment(await join(state, existing, draft, call));
  return { created: !existing, changed: false, commented, issue };
}

function hasComment(events: readonly EventBody[]): boolean {
  return events.some(({ $case }) => $case === "comment_added");
}

/** Returns the issue that a draft would become, without an id and without storing anything. */
async function previewNewIssue(state: TrackerState, draft: FileDraftRequest, { actor }: Call): Promise<Issue> {
  const [{ settings }, now, issueKey] = [await state.repository(), Date.now(), state.key("")];
  const event: TrackerEvent = {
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
  const before = new IssueRow(issueKey);
  const after = withReadiness({ ...evolveIssue(before, event, settings), created_at: event.time });
  return toIssue(after, { ...new TextsRow(issueKey), ...textChanges(event, before, after) });
}
