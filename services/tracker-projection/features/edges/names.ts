import { sql } from "kysely";
import type { Link } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import { partsOf } from "../../model/rows/keys.js";
import type { EdgeRow, IssueRow } from "../../store/tables.js";
import type { Neighbour, TrackerState } from "../../store/tracker-state.js";

/** Stands for any issue of a repository that the caller cannot see. */
export const HIDDEN = "(hidden)";

/** How one caller gets to see nodes, some of which may be in other repositories. */
export class Names {
  readonly #ownId: string;
  readonly #visible: ReadonlyMap<string, string>;

  /** It can name the nodes with these keys. */
  static async of(state: TrackerState, call: Call, keys: readonly string[]): Promise<Names> {
    const ids = [...new Set(keys.map(homeOf))].filter((id) => id !== state.repositoryId && call.canSee(id));
    if (ids.length === 0) return new Names(state.repositoryId, new Map());
    const { rows } = await sql<{ id: string; repository: string }>`
      select id, repository from streams where id = any(${ids})`.execute(state.reader.trx);
    return new Names(state.repositoryId, new Map(rows.map(({ id, repository }) => [id, repository])));
  }

  static around(state: TrackerState, call: Call, links: readonly Neighbour[]): Promise<Names> {
    return Names.of(
      state,
      call,
      links.map(({ issue }) => issue.key),
    );
  }

  private constructor(ownId: string, visible: ReadonlyMap<string, string>) {
    this.#ownId = ownId;
    this.#visible = visible;
  }

  /** An id, `owner/name#id`, or {@link HIDDEN}. */
  name({ key }: { key: string }): string {
    const home = homeOf(key);
    if (home === this.#ownId) return partsOf(key).id;
    const repository = this.#visible.get(home);
    return repository ? `${repository}#${partsOf(key).id}` : HIDDEN;
  }

  isHidden({ key }: { key: string }): boolean {
    return homeOf(key) !== this.#ownId && !this.#visible.has(homeOf(key));
  }

  /**
   * Of a hidden node this tells only whether it still blocks.
   *
   * @param via The edge that led to it.
   */
  describe(node: IssueRow, via?: EdgeRow): { id: string; title: string; status: string; closed: boolean } {
    const { live, title, status, category } = node.far_state ?? node;
    const [id, closed] = [this.name(node), live && category === "closed"];
    const isExpected = via?.expects_target && via.to_key === node.key;
    if (this.isHidden(node)) return { id, title: "", status: "", closed: closed || (!live && !isExpected) };
    return live
      ? { id, title, status, closed }
      : { id, title: "", status: isExpected ? "unresolved" : "missing", closed: false };
  }

  link({ edge, issue }: Neighbour): Link {
    const { id, ...rest } = this.describe(issue, edge);
    return { issue_id: id, type: edge.type, ...rest };
  }
}

/** The repository that the issue behind a key is really in. */
function homeOf(key: string): string {
  const { repositoryId, farRepositoryId } = partsOf(key);
  return farRepositoryId || repositoryId;
}
