import { quote, Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { Locks } from "../../../../libs/server/event-store/session.js";
import { keyOf } from "../../model/rows/keys.js";
import type { IssueRow } from "../../store/tables.js";
import { issueNotFound, type TrackerState } from "../../store/tracker-state.js";
import type { TrackerStore } from "../../store/tracker-view.js";

/** With a colon ahead of the `#`, it is the id of a source's item. */
const QUALIFIED_ID = /^([^/#:\s]+\/[^/#:\s]+)#(.+)$/s;

/** Two edges in different repositories can close a cycle together, so ordering edges are added one at a time. */
export const GRAPH_LOCK = "graph";

/** The issues that a command's edges point at, each written as an id or as `owner/name#id`. */
export class Targets {
  readonly #ownId: string;
  readonly #repositoryIds: ReadonlyMap<string, string>;

  /** Finds the repositories that are named, since their locks have to be taken before the command runs. */
  static async of(store: TrackerStore, call: Call, targets: readonly string[]): Promise<Targets> {
    const named = new Set(targets.flatMap((target) => QUALIFIED_ID.exec(target.trim())?.[1]?.toLowerCase() ?? []));
    const streams = named.size > 0 ? await store.log.selectFrom("streams").select(["id", "repository"]).execute() : [];
    const found = streams.filter(({ id, repository }) => named.has(repository.toLowerCase()) && call.canSee(id));
    return new Targets(call.repository.id, new Map(found.map(({ id, repository }) => [repository.toLowerCase(), id])));
  }

  private constructor(ownId: string, repositoryIds: ReadonlyMap<string, string>) {
    this.#ownId = ownId;
    this.#repositoryIds = repositoryIds;
  }

  /** A far end's stream is locked too, so that it cannot change between being read and being mirrored. */
  locks({ ordersWork }: { ordersWork: boolean }): Locks | undefined {
    const streams = [...this.#repositoryIds.values()].filter((id) => id !== this.#ownId);
    return ordersWork || streams.length > 0 ? { named: [GRAPH_LOCK], streams } : undefined;
  }

  /** A repository that the caller cannot see gives the same refusal as one that does not exist. */
  async find(state: TrackerState, target: string): Promise<IssueRow> {
    const [, repository, id] = QUALIFIED_ID.exec(target.trim()) ?? [];
    if (repository === undefined || id === undefined) return state.issue(target);
    const repositoryId = this.#repositoryIds.get(repository.toLowerCase());
    if (!repositoryId) {
      const message = `There is no repository ${quote(repository)} with issues that you can see: check its name in "muster repos".`;
      throw new Refusal("repository_not_found", message, { repository });
    }
    const issue = await state.issues.get(keyOf(repositoryId, id));
    if (!issue?.live) throw issueNotFound(target);
    return issue;
  }
}
