import { isParent, isWait, ordersWork } from "../../model/edges/edge-types.js";
import type { Direction, EdgeRow } from "../../model/rows/edge.js";
import type { IssueRow } from "../../model/rows/issue.js";
import type { TrackerState } from "../../store/tracker-state.js";
import { type Point, reachablePoints } from "./reachable-points.js";

/** `waiter` cannot finish before `awaited`. */
interface Wait {
  readonly waiter: Point;
  readonly awaited: Point;
}

export type EdgeEnds = Pick<EdgeRow, "from_key" | "to_key" | "type">;

/** The result of a search in one repository if a cycle could only be found or ruled out by looking at others. */
export const UNDECIDED = Symbol("undecided");

/** One side of a bidirectional search. `steps` maps each point that has been reached to the point before it. */
interface Side {
  readonly forward: boolean;
  readonly crossesRepositories: boolean;
  readonly steps: Map<string, { point: Point; previous: Point | undefined }>;
  frontier: Point[];
  cost: number;
  depth: number;
  /** Whether it has come to a way into another repository, and has not taken it. */
  hasExit: boolean;
}

/** Most searches end within this many steps. A longer one loads its rows in bulk. */
const SINGLE_STEPS = 2;
const MIN_READ_AHEAD = 64;
/** The edges of a node that has more are loaded only when the search gets there. */
const MAX_EDGES_READ_AHEAD = 100;

const idOf = ({ key, children }: Point): string => (children ? `+${key}` : ` ${key}`);

/**
 * Returns the keys along the cycle that a new edge would create, with the first repeated at the end, or undefined if it
 * creates none. The edge's `to_key` must be that of the real issue, and not of a mirror. `view` must have no unwritten
 * changes.
 */
export async function findCycle(view: TrackerState, edge: EdgeEnds): Promise<string[] | undefined> {
  await view.issues.load([edge.from_key, edge.to_key]);
  const found = await search(view, edge, true);
  return found === UNDECIDED ? undefined : found;
}

/** Like `findCycle`, but it reads only the view's own repository. Both ends of the edge must have been loaded. */
export function findLocalCycle(view: TrackerState, edge: EdgeEnds): Promise<string[] | undefined | typeof UNDECIDED> {
  return search(view, edge, false);
}

async function search(
  view: TrackerState,
  edge: EdgeEnds,
  crossesRepositories: boolean,
): Promise<string[] | undefined | typeof UNDECIDED> {
  for (const wait of waitsOf(edge)) {
    const path = await findPath(view, wait, crossesRepositories);
    if (!path) continue;
    if (path === UNDECIDED) return path;
    const keys = [wait.waiter, ...path].map(({ key }) => view.node(key).far_key ?? key);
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
async function findPath(
  view: TrackerState,
  { awaited: start, waiter: goal }: Wait,
  crossesRepositories: boolean,
): Promise<Point[] | undefined | typeof UNDECIDED> {
  const sideFrom = (point: Point, forward: boolean): Side => {
    const hasExit = !crossesRepositories && view.node(point.key).repository_id !== view.repositoryId;
    const steps = new Map([[idOf(point), { point, previous: undefined }]]);
    return { forward, crossesRepositories, steps, frontier: hasExit ? [] : [point], cost: 0, depth: 0, hasExit };
  };
  const [ahead, behind] = [sideFrom(start, true), sideFrom(goal, false)];
  const costOf = (side: Side): number =>
    side.frontier.reduce(
      (sum, point) => sum + 1 + view.node(point.key)[`edges_${directionOf(point, side)}`],
      side.cost,
    );

  let meeting = idOf(start) === idOf(goal) ? start : undefined;
  while (!meeting) {
    if ([ahead, behind].some(({ frontier, hasExit }) => frontier.length === 0 && !hasExit)) return undefined;
    if (ahead.hasExit && behind.hasExit) return UNDECIDED;
    const goesAhead = behind.frontier.length === 0 || (ahead.frontier.length > 0 && costOf(ahead) <= costOf(behind));
    const [side, other] = goesAhead ? [ahead, behind] : [behind, ahead];
    side.cost = costOf(side);
    await advance(view, side);
    meeting = side.frontier.find((point) => other.steps.has(idOf(point)));
  }
  return [...pathBack(ahead, meeting).reverse(), ...pathBack(behind, meeting).slice(1)];
}

/** The direction of the edges that lead on from a point. A backward search also follows an issue's parent edges. */
function directionOf(point: Point, { forward }: Side): Direction {
  return forward && !point.children ? "out" : "in";
}

async function advance(view: TrackerState, side: Side): Promise<void> {
  const points = side.frontier;
  if (side.depth++ >= SINGLE_STEPS && !points.every((point) => isLoaded(view, point, side)))
    await readAhead(view, side);
  await loadSteps(view, points, side);

  const moves = points.flatMap((point) => {
    const edges = [
      ...view.edges.around(point.key, "out"),
      ...(directionOf(point, side) === "in" ? view.edges.around(point.key, "in") : []),
    ];
    const along = edges.flatMap(waitsOf).flatMap(({ waiter, awaited }) => {
      const [near, far] = side.forward ? [waiter, awaited] : [awaited, waiter];
      return idOf(near) === idOf(point) ? far : [];
    });
    const exits = side.forward ? [view.node(point.key).far_key ?? []].flat() : (view.mirrors.of(point.key) ?? []);
    const across = side.crossesRepositories ? exits.map((key) => ({ key, children: point.children })) : [];
    side.hasExit ||= exits.length > across.length;
    return [...along, ...across].map((next) => ({ point: next, previous: point }));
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

/** Loads the edges and mirrors that lead on from these points. */
async function loadSteps(view: TrackerState, points: readonly Point[], side: Side): Promise<void> {
  const nodesOf = (some: readonly Point[]): IssueRow[] => some.map(({ key }) => view.node(key));
  await view.edges.loadAround(nodesOf(points.filter((point) => directionOf(point, side) === "in")), "in");
  await view.edges.loadAround(nodesOf(points.filter((point) => !point.children)), "out");
  if (!side.forward) await view.mirrors.load(points.map(({ key }) => key));
}

function isLoaded(view: TrackerState, point: Point, side: Side): boolean {
  const hasMirrors = side.forward || view.mirrors.of(point.key) !== undefined;
  return hasMirrors && view.edges.hasAround(view.node(point.key), directionOf(point, side));
}

/** Loads several times as many points as the side has reached, so a path's length adds queries only logarithmically. */
async function readAhead(view: TrackerState, side: Side): Promise<void> {
  const points = await reachablePoints(view, side.frontier, { ...side, limit: MIN_READ_AHEAD + 4 * side.steps.size });
  await view.issues.load(points.map(({ key }) => key));
  const cheap = points.filter(
    (point) => view.node(point.key)[`edges_${directionOf(point, side)}`] <= MAX_EDGES_READ_AHEAD,
  );
  await loadSteps(view, cheap, side);
}

function pathBack({ steps }: Side, end: Point): Point[] {
  const points: Point[] = [];
  for (let point: Point | undefined = end; point; point = steps.get(idOf(point))?.previous) points.push(point);
  return points;
}
