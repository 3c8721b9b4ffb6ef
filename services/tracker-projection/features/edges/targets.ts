import { sql } from "kysely";
import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { Locks } from "../../../../libs/server/event-store/session.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { keyOf } from "../../model/rows/keys.js";
import { issueNotFound, type TrackerState } from "../../store/tracker-state.js";
import type { TrackerStore } from "../../store/tracker-view.js";

/** Matches `owner/name#id`. It allows no colon before the `#`, because that would be the id of a source's item. */
const QUALIFIED_ID = /^([^/#:\s]+\/[^/#:\s]+)#(.+)$/s;

/** Finds the issues that a command's edges point at. Each is written as an id or as `owner/name#id`. */
export class EdgeTargets {
  /** Looks up the named repositories before the command starts, because the command has to lock them. */
  static async of(store: TrackerStore, call: Call, targets: readonly string[]): Promise<EdgeTargets> {
    const named = new Set(targets.flatMap((target) => QUALIFIED_ID.exec(target.trim())?.[1]?.toLowerCase() ?? []));
    const query = store.log
      .selectFrom("streams")
      .select(["id", "repository", "former_names"])
      // PostgreSQL folds only ASCII here, so other names and former ones are compared below.
      .where(
        sql<boolean>`lower(repository collate "C") = any(${[...named]}) or repository ~ '[^ -~]' or former_names <> '{}'`,
      );
    const ids = new Map<string, string>();
    for (const { id, repository, former_names } of named.size > 0 ? await query.execute() : []) {
      for (const name of [repository, ...former_names])
        if (named.has(name.toLowerCase()) && call.canSee(id)) ids.set(name.toLowerCase(), id);
    }
    return new EdgeTargets(call.repository.id, ids);
  }

  private constructor(
    private readonly ownId: string,
    private readonly repositoryIds: ReadonlyMap<string, string>,
  ) {}

  /** A target's repository is locked too, so that the target cannot change between being read and being mirrored. */
  get locks(): Locks | undefined {
    const streams = [...this.repositoryIds.values()].filter((id) => id !== this.ownId);
    return streams.length > 0 ? { streams } : undefined;
  }

  /** A repository that the caller cannot see causes the same error as one that does not exist. */
  async find(state: TrackerState, target: string): Promise<IssueRow> {
    const [, repository, id] = QUALIFIED_ID.exec(target.trim()) ?? [];
    if (repository === undefined || id === undefined) return state.issue(target);
    const repositoryId = this.repositoryIds.get(repository.toLowerCase());
    if (!repositoryId) {
      const message = `There is no repository ${quote(repository)} with issues that you can see: check its name in "muster repos".`;
      throw new Refusal("repository_not_found", message, { repository });
    }
    const issue = await state.issues.get(keyOf(repositoryId, id));
    if (!issue?.live) throw issueNotFound(target);
    return issue;
  }
}
