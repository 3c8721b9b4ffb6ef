import { invalid, within } from "../../../../libs/contracts/arguments.js";
import type { RunnerOutage, StartRunRequest } from "../../../../libs/contracts/index.js";
import { type Filter, readFilter } from "../issues/filter.js";
import { heldBackByOutage } from "./decide-outage.js";

/** A validated `WorkerRoute`. */
export interface Route {
  readonly filter: Filter;
  readonly runners: readonly string[];
  readonly isFull: boolean;
}

/** A worker's runners, and which of them can take work now. */
export interface Routing {
  readonly routes: readonly Route[];
  /** The runner for whatever matches no route. */
  readonly runner: string;
  readonly down: ReadonlySet<string>;
  /** A sentence about an outage of one of the runners, or an empty string. */
  readonly outage: string;
  readonly isAllDown: boolean;
}

/** The runner that a job gets, and the index of the route that names it. */
export interface Assignment {
  readonly runner: string;
  readonly route: number | undefined;
}

const MAX_ROUTES = 64;
const MAX_RUNNERS = 100;

export function readRoutes({ routes }: StartRunRequest): Route[] {
  if (routes.length > MAX_ROUTES) throw invalid("routes", `has ${routes.length} entries: give at most ${MAX_ROUTES}`);
  return routes.map(({ filter, runners, full }) => {
    if (runners.length === 0 || runners.length > MAX_RUNNERS)
      throw invalid("routes.runners", `has ${runners.length} entries: give 1 to ${MAX_RUNNERS}`);
    const names = runners.map((name) => within("routes.runners", name, 200));
    return { filter: readFilter(filter), runners: names, isFull: full };
  });
}

export function routingOf(
  { routes, runner, host }: Readonly<{ routes: readonly Route[]; runner: string; host: string }>,
  outages: readonly RunnerOutage[],
  now: number,
): Routing {
  const names = [...new Set([runner, ...routes.flatMap(({ runners }) => runners)])];
  const failing = (among: readonly RunnerOutage[]): string[] =>
    names.map((name) => heldBackByOutage(among, { runner: name, host }, now));
  const sentences = failing(outages);
  // Every runner's change has to pass the same gates, so the outage of a gate's runner holds all of them back.
  const ofGates = outages.filter((one) => one.runner !== one.holds_back && names.includes(one.holds_back));
  const isAllDown = sentences.every(Boolean) || failing(ofGates).some(Boolean);
  const down = new Set(names.filter((_, index) => sentences[index]));
  return { routes, runner, down, outage: sentences.find(Boolean) ?? "", isAllDown };
}

/**
 * Chooses a job's runner: the next one of its route after each failed attempt, and then the last one.
 *
 * @param route The index of the first route that the job's issue matches.
 * @param continued The runner of a conversation that a person has sent back. It keeps the job if the route has it.
 * @returns Undefined if the route is full or that runner is down. The job then waits, and does not skip a runner.
 */
export function assign(
  routing: Routing,
  route: number | undefined,
  failedAttempts: number,
  continued?: string,
): Assignment | undefined {
  const matched = route === undefined ? undefined : routing.routes[route];
  const runners = matched?.runners ?? [routing.runner];
  const runner =
    runners.find((name) => name === continued) ?? runners[Math.min(failedAttempts, runners.length - 1)] ?? "";
  return matched?.isFull || routing.down.has(runner) ? undefined : { runner, route };
}

export function hasRunner({ runner, routes }: Routing, name: string): boolean {
  return runner === name || routes.some(({ runners }) => runners.includes(name));
}
