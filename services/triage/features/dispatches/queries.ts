import { sql } from "kysely";
import type { Dispatch } from "../../../../libs/contracts/index.js";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { DispatchRow, ThreadRow } from "../../store/tables.js";
import type { TriageState } from "../../store/triage-state.js";

type Listed = Pick<DispatchRow, "dispatch" | "thread_key">;

export async function findDispatch(view: TriageState, id: string): Promise<DispatchRow> {
  const row = await view.rows.dispatches.get(view.key(id));
  if (row) return row;
  const message = `There is no dispatch ${quote(id)} in this repository: see "muster dispatches".`;
  throw new Refusal("not_found", message, { id });
}

/** Returns the oldest waiting dispatches whose threads have no running dispatch. */
export async function findStartable(view: TriageState, roles: readonly string[], limit: number): Promise<Listed[]> {
  const { rows } = await sql<Listed>`
    select dispatch, thread_key from dispatches
    where repository_id = ${view.repositoryId} and state = 'waiting' and dispatch->>'role' = any(${roles})
      and (select running_id from threads where threads.key = thread_key) = ''
    order by rank limit ${sql.lit(limit)}`.execute(view.db);
  return rows;
}

/** Counts the running dispatches that `StartDispatch` started. */
export async function countStartedByHand(view: TriageState): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    select count(*)::int as count from dispatches
    where repository_id = ${view.repositoryId} and state = 'running'
      and (dispatch->'started_by_hand' = 'true' or dispatch->'run_ids' = '[]')`.execute(view.db);
  return rows[0]?.count ?? 0;
}

export async function readDispatch(view: TriageState, id: string): Promise<{ dispatch: Dispatch }> {
  const { dispatch, thread_key } = await findDispatch(view, id);
  return { dispatch: withThread(dispatch, await view.rows.threads.require(thread_key)) };
}

export function withThread(dispatch: Dispatch, { thread, session }: ThreadRow): Dispatch {
  return { ...dispatch, thread, session };
}

export async function withThreads({ rows: { threads } }: TriageState, rows: readonly Listed[]): Promise<Dispatch[]> {
  await threads.load(rows.map(({ thread_key }) => thread_key));
  return Promise.all(rows.map(async (row) => withThread(row.dispatch, await threads.require(row.thread_key))));
}
