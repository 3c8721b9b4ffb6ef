import { sql } from "kysely";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import { isParent, isWait, ordersWork } from "../../model/edges/edge-types.js";
import type { Direction, EdgeRow } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerState } from "../../store/tracker-state.js";

/**
 * A node of the graph that is searched for cycles: either an issue, or the set of an issue's children. A `waits-for`
 * edge waits for such a set, and the set waits for each child.
 */
interface Point {
  readonly key: string;
  readonly children: boolean;
}

/** `waiter` cannot finish before `awaited`. */
interface Wait {
  readonly waiter: Point;
  readonly awaited: Point;
}

export type EdgeEnds = Pick<EdgeRow, "from_key" | "to_key" | "type">;

/** One side of a bidirectional search. `steps` maps each point that has been reached to the point before it. */
interface Side {
  readonly forward: boolean;
  readonly steps: Map<string, { point: Point; previous: Point | undefined }>;
  frontier: Point[];
  cost: number;
}

const idOf = ({ key, children }: Point): string => (children ? `+${key}` : ` ${key}`);

/**
 * Returns the keys along the cycle that a new edge would create, with the first repeated at the end, or undefined if it
 * creates none. The edge's `to_key` must be that of the real issue, and not of a mirror.
 */
export async function findCycle(view: TrackerState, edge: EdgeEnds): Promise<string[] | undefined> {
  for (const { waiter, awaited } of waitsOf(edge)) {
    const path = await findPath(view, awaited, waiter);
    if (!path) continue;
    const keys = [waiter, ...path].map(({ key }) => view.node(key).far_key ?? key);
    // A mirror and its real issue count as one step.
    return keys.filter((key, index) => index === 0 || key !== keys[index - 1] || keys.length === 2);
  }
  return undefined;
}

function waitsOf(edge: EdgeEnds): Wait[] {
  if (!ordersWork(edge)) return [];
  const from = { key: edge.from_key, children: false };
  const direct = { waiter: from, awaited: { key: edge.to_key, children: isWait(edge) } };
  return isParent(edge) ? [direct, { waiter: { key: edge.to_key, children: true }, awaited: from }] : [direct];
}

/**
 * Searches from both ends, and always advances the side that is cheaper so far. The search stops when either side has
 * nowhere to go, so adding to an end of a long chain, or adding a child to a large epic, loads very few rows.
 */
async function findPath(view: TrackerState, start: Point, goal: Point): Promise<Point[] | undefined> {
  const sideFrom = (point: Point, forward: boolean): Side => ({
    forward,
    steps: new Map([[idOf(point), { point, previous: undefined }]]),
    frontier: [point],
    cost: 0,
  });
  const [ahead, behind] = [sideFrom(start, true), sideFrom(goal, false)];
  const costOf = (side: Side): number =>
    side.frontier.reduce(
      (sum, point) => sum + 1 + view.node(point.key)[`edges_${directionOf(point, side)}`],
      side.cost,
    );

  let meeting = idOf(start) === idOf(goal) ? start : undefined;
  while (!meeting && ahead.frontier.length > 0 && behind.frontier.length > 0) {
    const [side, other] = costOf(ahead) <= costOf(behind) ? [ahead, behind] : [behind, ahead];
    side.cost = costOf(side);
    await advance(view, side);
    meeting = side.frontier.find((point) => other.steps.has(idOf(point)));
  }
  return meeting && [...pathBack(ahead, meeting).reverse(), ...pathBack(behind, meeting).slice(1)];
}

/** The direction of the edges that lead on from a point. A backward search also follows an issue's parent edges. */
function directionOf(point: Point, { forward }: Side): Direction {
  return forward && !point.children ? "out" : "in";
}

async function advance(view: TrackerState, side: Side): Promise<void> {
  const points = side.frontier;
  const nodesOf = (some: readonly Point[]): IssueRow[] => some.map(({ key }) => view.node(key));
  await view.edges.loadAround(nodesOf(points.filter((point) => directionOf(point, side) === "in")), "in");
  await view.edges.loadAround(nodesOf(points.filter((point) => !point.children)), "out");
  const mirrors = side.forward ? [] : await mirrorsOf(view, nodesOf(points));

  const moves = points.flatMap((point) => {
    const edges = [
      ...view.edges.around(point.key, "out"),
      ...(directionOf(point, side) === "in" ? view.edges.around(point.key, "in") : []),
    ];
    const along = edges.flatMap(waitsOf).flatMap(({ waiter, awaited }) => {
      const [near, far] = side.forward ? [waiter, awaited] : [awaited, waiter];
      return idOf(near) === idOf(point) ? far : [];
    });
    const across = side.forward
      ? [view.node(point.key).far_key ?? []].flat()
      : mirrors.filter(({ far_key }) => far_key === point.key).map(({ key }) => key);
    return [...along, ...across.map((key) => ({ key, children: point.children }))].map((next) => ({
      point: next,
      previous: point,
    }));
  });

  await view.issues.load(moves.map(({ point }) => point.key));
  side.frontier = [];
  for (const move of moves) {
    const node = view.node(move.point.key);
    if (side.steps.has(idOf(move.point)) || !(node.live || node.far_key)) continue;
    side.steps.set(idOf(move.point), move);
    side.frontier.push(move.point);
  }
}

/** Finds the mirrors that other repositories have of these issues. */
async function mirrorsOf(view: TrackerState, issues: readonly IssueRow[]): Promise<{ key: string; far_key: string }[]> {
  // This transaction's pending writes cannot include a mirror of a local issue, so they need not be flushed first.
  const isLocal = issues.every(({ repository_id }) => repository_id === view.repositoryId);
  const keys = issues.map(({ key }) => key);
  const { rows } = await sql<{ key: string; far_key: string }>`
    select key, far_key from issues where far_key = any(${keys}) ${isLocal ? FOR_CACHE : sql``}`.execute(view.trx);
  return rows;
}

function pathBack({ steps }: Side, end: Point): Point[] {
  const points: Point[] = [];
  for (let point: Point | undefined = end; point; point = steps.get(idOf(point))?.previous) points.push(point);
  return points;
}
