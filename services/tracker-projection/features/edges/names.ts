import { sql } from "kysely";
import type { Link } from "../../../../libs/contracts/index.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { EdgeRow, Neighbour } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import { partsOf } from "../../model/rows/keys.js";
import type { TrackerState } from "../../store/tracker-state.js";

/** Replaces the name of any issue in a repository that the caller cannot see. */
export const HIDDEN = "(hidden)";

/** Names and describes nodes for one caller, and hides those in repositories that the caller cannot see. */
export class NodeNames {
  /** Looks up the repositories of these nodes. The result can name only these nodes. */
  static async of(state: TrackerState, call: Call, nodes: readonly { key: string }[]): Promise<NodeNames> {
    const ids = [...new Set(nodes.map(homeOf))].filter((id) => id !== state.repositoryId && call.canSee(id));
    if (ids.length === 0) return new NodeNames(state.repositoryId, new Map());
    const { rows } = await sql<{ id: string; repository: string }>`
      select id, repository from streams where id = any(${ids})`.execute(state.trx);
    return new NodeNames(state.repositoryId, new Map(rows.map(({ id, repository }) => [id, repository])));
  }

  static ofNeighbours(state: TrackerState, call: Call, links: readonly Neighbour[]): Promise<NodeNames> {
    const nodes = links.map(({ issue }) => issue);
    return NodeNames.of(state, call, nodes);
  }

  private constructor(
    private readonly ownId: string,
    private readonly visible: ReadonlyMap<string, string>,
  ) {}

  /** Returns an id, `owner/name#id`, or {@link HIDDEN}. */
  name(node: { key: string }): string {
    if (this.isHidden(node)) return HIDDEN;
    const repository = this.visible.get(homeOf(node));
    return `${repository ? `${repository}#` : ""}${partsOf(node.key).id}`;
  }

  isHidden(node: { key: string }): boolean {
    return homeOf(node) !== this.ownId && !this.visible.has(homeOf(node));
  }

  /**
   * For a hidden node, this reveals only whether it still blocks.
   *
   * @param via The edge that led to the node.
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

/** The id of the repository that owns a node's issue. For a mirror, that is the other repository. */
function homeOf({ key }: { key: string }): string {
  const { repositoryId, farRepositoryId } = partsOf(key);
  return farRepositoryId || repositoryId;
}
