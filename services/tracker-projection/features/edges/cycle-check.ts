import { sql } from "kysely";
import { FOR_CACHE } from "../../../../libs/server/sql/compiler.js";
import { isParent, isWait, ordersWork } from "../../model/edges/edge-types.js";
import type { Direction } from "../../store/caches/edge-cache.js";
import type { EdgeRow, IssueRow } from "../../store/tables.js";
import type { TrackerView } from "../../store/tracker-view.js";

/**
 * A point in the graph of who waits on whom: an issue, or "the children of" one. A `waits-for` edge waits on the
 * latter, and that in turn waits on each child.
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

type EdgeEnds = Pick<EdgeRow, "from_key" | "to_key" | "type">;

/** One end of a search. `steps` leads from each point that it has reached back to where it began. */
interface Side {
  readonly forward: boolean;
  readonly steps: Map<string, { point: Point; previous: Point | undefined }>;
  frontier: Point[];
  effort: number;
}

const nameOf = ({ key, children }: Point): string => (children ? `+${key}` : ` ${key}`);

/**
 * The keys along the cycle that a new edge would close, from an issue back to itself, or undefined if it closes none.
 * The edge's `to_key` is the real issue's, also in another repository.
 */
export async function findCycle(view: TrackerView, edge: EdgeEnds): Promise<string[] | undefined> {
  for (const { waiter, awaited } of waitsOf(edge)) {
    const path = await findPath(view, awaited, waiter);
    if (!path) continue;
    const keys = [waiter, ...path].map(({ key }) => view.node(key).far_key ?? key);
    // A mirror and the issue behind it are one step.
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
 * Searches from both ends, always on the side that has cost less so far. It ends when either side runs out, so
 * adding to either end of a long chain, or a child to a large epic, looks at almost nothing.
 */
async function findPath(view: TrackerView, start: Point, goal: Point): Promise<Point[] | undefined> {
  const sideFrom = (point: Point, forward: boolean): Side => ({
    forward,
    steps: new Map([[nameOf(point), { point, previous: undefined }]]),
    frontier: [point],
    effort: 0,
  });
  const [ahead, behind] = [sideFrom(start, true), sideFrom(goal, false)];
  const costOf = (side: Side): number =>
    side.frontier.reduce(
      (sum, point) => sum + 1 + view.node(point.key)[`edges_${directionOf(point, side)}`],
      side.effort,
    );

  let meeting = nameOf(start) === nameOf(goal) ? start : undefined;
  while (!meeting && ahead.frontier.length > 0 && behind.frontier.length > 0) {
    const [side, other] = costOf(ahead) <= costOf(behind) ? [ahead, behind] : [behind, ahead];
    side.effort = costOf(side);
    await advance(view, side);
    meeting = side.frontier.find((point) => other.steps.has(nameOf(point)));
  }
  return meeting && [...trail(ahead, meeting).reverse(), ...trail(behind, meeting).slice(1)];
}

/** Where the edges lie that lead on from a point. Going backward, an issue's own parents matter too. */
function directionOf(point: Point, { forward }: Side): Direction {
  return forward && !point.children ? "out" : "in";
}

async function advance(view: TrackerView, side: Side): Promise<void> {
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
      return nameOf(near) === nameOf(point) ? far : [];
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
    if (side.steps.has(nameOf(move.point)) || !(node.live || node.far_key)) continue;
    side.steps.set(nameOf(move.point), move);
    side.frontier.push(move.point);
  }
}

/** The rows in other repositories that stand for these issues. */
async function mirrorsOf(view: TrackerView, issues: readonly IssueRow[]): Promise<{ key: string; far_key: string }[]> {
  // This repository's unwritten mirrors stand only for foreign issues, so a plan's own edges need no writes first.
  const isLocal = issues.every(({ repository_id }) => repository_id === view.repositoryId);
  const { rows } = await sql<{ key: string; far_key: string }>`
    select key, far_key from issues where far_key = any(${issues.map(({ key }) => key)}) ${isLocal ? FOR_CACHE : sql``}`.execute(
    view.reader.trx,
  );
  return rows;
}

function trail({ steps }: Side, end: Point): Point[] {
  const points: Point[] = [];
  for (let point: Point | undefined = end; point; point = steps.get(nameOf(point))?.previous) points.push(point);
  return points;
}
