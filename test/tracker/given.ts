import { DummyDriver, Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from "kysely";
import { expect } from "vitest";
import { type EventBody, eventType } from "../../libs/contracts/event-body.js";
import { Dispatch, Edge, StartRunRequest, UpdateIssueRequest } from "../../libs/contracts/index.js";
import { SourcedIssue } from "../../libs/contracts/internal.js";
import type { Reason } from "../../libs/contracts/refusal.js";
import type { Outcome } from "../../libs/domain/runs/outcomes.js";
import { loadLocalIssues } from "../../services/tracker-projection/features/beads/local-issues.js";
import { mergeIssue } from "../../services/tracker-projection/model/beads/merge.js";
import { decideClaim } from "../../services/tracker-projection/model/claims/decide.js";
import { toEdge } from "../../services/tracker-projection/model/edges/decide.js";
import { decideFinish } from "../../services/tracker-projection/model/fleet/decide-finish.js";
import { decideReport } from "../../services/tracker-projection/model/fleet/decide-report.js";
import { decideStart, readStartOptions } from "../../services/tracker-projection/model/fleet/decide-start.js";
import { fleetOf } from "../../services/tracker-projection/model/fleet/limits.js";
import { historyOf } from "../../services/tracker-projection/model/history/entries.js";
import { decideCreate, decideUpdate } from "../../services/tracker-projection/model/issues/decide.js";
import { JobRow } from "../../services/tracker-projection/model/rows/fleet.js";
import { IssueRow, TextsRow } from "../../services/tracker-projection/model/rows/issue.js";
import { RepositoryRow } from "../../services/tracker-projection/model/rows/repository.js";
import { decideSettings } from "../../services/tracker-projection/model/settings/decide.js";
import { decideSync } from "../../services/tracker-projection/model/sources/decide.js";
import { toTrackerEvent } from "../../services/tracker-projection/model/tracker-event.js";
import { TrackerView } from "../../services/tracker-projection/store/tracker-view.js";

export const START = Date.parse("2030-01-01T00:00:00Z");

/** The time `ms` after the start of every test, as events and rows store it. */
export const timeAt = (ms: number) => new Date(START + ms).toISOString();

/** A database in which every query finds nothing, so that the view holds only what the given events have made. */
const emptyDatabase = new Kysely({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
});

/** A repository in memory. Events go through the tracker's real view, and so through the real evolve functions. */
class Repository {
  readonly view = new TrackerView(emptyDatabase, "repo");
  readonly history = [];
  caller = { account: "robin", agent: "", isMaintainer: false };
  now = START;
  #position = 0;

  async append(bodies) {
    for (const body of [bodies ?? []].flat()) {
      const actor = { account: this.caller.account, label: this.caller.agent };
      const event = {
        id: "",
        type: eventType(body),
        body,
        position: ++this.#position,
        time: new Date(this.now),
        actor,
      };
      const flat = toTrackerEvent(event, "repo");
      this.history.push(...historyOf(flat, flat.issueKey && (await this.view.issues.get(flat.issueKey))));
      await this.view.apply(event);
    }
  }

  /** The row with this id in one of the view's caches, if there is one. */
  row(cache: string, id: string) {
    const key = cache === "repositories" ? id : this.view.key(id);
    this.view[cache].markAbsent([key]);
    return this.view[cache].loaded(key);
  }

  node(id: string) {
    return this.row("issues", id) ?? new IssueRow(this.view.key(id));
  }

  edgesOf(id: string) {
    return this.view.edges.around(this.view.key(id), "out");
  }

  // Most tests have one issue, t-1, which has one job.
  get issue() {
    return this.node("t-1");
  }

  get texts() {
    return this.row("texts", "t-1") ?? new TextsRow(this.issue.key);
  }

  get job() {
    return this.row("jobs", "t-1") ?? new JobRow(this.issue.key);
  }

  /** The job's latest run. */
  get runRows() {
    return {
      run: this.row("runs", this.job.job.run_id),
      job: this.job,
      issue: this.issue.live ? this.issue : undefined,
    };
  }

  get fleet() {
    return fleetOf(this.row("repositories", "repo") ?? new RepositoryRow("repo"));
  }

  get context() {
    const { settings } = this.row("repositories", "repo") ?? new RepositoryRow("repo");
    return { ...this.caller, now: this.now, settings };
  }
}

/** An event, a list of steps, or a function that returns events for the current state. */
type Step = EventBody | Step[] | ((state: Repository) => unknown);

/** Applies the steps to an empty repository. */
export async function stateAfter(...steps: Step[]) {
  const state = new Repository();
  for (const step of steps.flat(Number.POSITIVE_INFINITY))
    await state.append(typeof step === "function" ? await step(state) : step);
  return state;
}

/**
 * A test of a decision.
 *
 * @example
 * given(created("t-1"))
 *   .when(({ issue }) => decideReopen(issue, ""))
 *   .thenEvents();
 */
export function given(...steps: Step[]) {
  return {
    when(command: (state: Repository) => unknown) {
      const result = async () => command(await stateAfter(steps));
      return {
        /** Expects exactly these events. Each is an event's name, or `{ name: fields }` with some of its fields. */
        async thenEvents(...expected: (string | object)[]) {
          const events = [await result()].flat().map(({ $case, value }) => ({ [$case]: value }));
          expect(events).toMatchObject(expected.map((event) => (typeof event === "string" ? { [event]: {} } : event)));
        },
        async thenRefused(reason: Reason, message = "") {
          await expect(result()).rejects.toMatchObject({ reason, message: expect.stringContaining(message) });
        },
        /** For a rule that returns something other than events. */
        async thenResult(expected: unknown) {
          expect({ result: await result() }).toMatchObject({ result: expected });
        },
        /** Applies the command's events too, and expects these parts of the state. */
        async thenState(expected: object) {
          const state = await stateAfter(steps, command);
          expect(Object.fromEntries(Object.keys(expected).map((part) => [part, state[part]]))).toMatchObject(expected);
        },
      };
    },
  };
}

export const wait = (ms: number) => (state) => {
  state.now += ms;
};

/** Makes another caller send the steps that follow. */
export const caller =
  (account: string, more = {}) =>
  (state) => {
    state.caller = { account, agent: "", isMaintainer: false, ...more };
  };

export const settings =
  (change) =>
  ({ context }) =>
    decideSettings(context.settings, { statuses: {}, types: [], ...change });

export const created =
  (id: string, fields = {}, labels = []) =>
  ({ context }) =>
    decideCreate({ id, fields: { title: "Task", ...fields }, labels }, context);

export const updated =
  (request) =>
  ({ issue, texts, context }) =>
    decideUpdate(issue, texts, UpdateIssueRequest.fromPartial(request), context);

export const closed = (id: string): EventBody => ({
  $case: "issue_closed",
  value: { issue_id: id, reason: "", forced: false, status: "closed" },
});

export const linked = (issue_id: string, type: string, depends_on_id: string, more = {}): EventBody => ({
  $case: "edge_added",
  value: { edge: Edge.fromPartial({ issue_id, type, depends_on_id, created_by: "robin", ...more }) },
});

/** Claims t-1 with the lease "secret". */
export const claimed =
  (ttlMs = 1_000) =>
  ({ issue, context }) =>
    decideClaim(issue, { leaseId: "secret", ttlMs, reasonsNotReady: ["Why not."] }, context);

/** Syncs t-1 from the source "forge". */
export const synced =
  ({ origin = {}, ...item } = {}) =>
  (state) =>
    decideSync(
      SourcedIssue.fromPartial({
        id: "t-1",
        fields: { title: "Task" },
        origin: { source: "forge", status: "new", category: "todo", status_revision: "1", ...origin },
        ...item,
      }),
      { issue: state.issue, texts: state.texts, edges: state.edgesOf("t-1").map(toEdge) },
      state.now,
    );

/** Starts a run of the job t-1. A test that starts several runs gives each its own lease. */
export const started =
  ({ lease = "secret", dispatch = undefined, ...request } = {}) =>
  ({ issue, job, context }) =>
    decideStart(
      { job, issue: issue.live ? issue : undefined, dispatch: dispatch && Dispatch.fromPartial(dispatch) },
      lease,
      readStartOptions(StartRunRequest.fromPartial(request)),
      context,
    );

export const finished =
  (outcome: Outcome, result = {}) =>
  ({ runRows, now }) =>
    decideFinish(runRows, { outcome, summary: "", ...result }, now);

export const reported =
  (report, log = "") =>
  ({ runRows }) =>
    decideReport(runRows.run.run, report, log);

/** Imports a beads line for t-1, and stores the whole result of the merge in `merge`. */
export const imported =
  (record = {}, { overwrite = false } = {}) =>
  async (state) => {
    const line = JSON.stringify({ id: "t-1", title: "Task", status: "open", updated_at: timeAt(0), ...record });
    const local = await loadLocalIssues(state.view, [state.issue.key]);
    state.merge = mergeIssue(line, local.get(state.issue.key), { ...state.caller, overwrite });
    return state.merge.event ?? [];
  };
