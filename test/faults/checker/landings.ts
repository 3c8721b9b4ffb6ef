import type { History, Violation } from "../history.js";

/** Each issue of the workers is closed in the end, with exactly one commit on main, and every commit passes the check. */
export function* checkLandings({ fleet, issues }: History): Iterable<Violation> {
  if (!fleet) return;
  for (const { hash, passes } of fleet.commits) {
    if (!passes) yield { kind: "bad landing", detail: `${hash} fails the check` };
  }
  for (const [name, { closed }] of issues) {
    if (!name.startsWith(`${fleet.repository}#`)) continue;
    const { length } = fleet.commits.filter(({ issue }) => issue === name);
    if (!closed || length !== 1)
      yield { kind: "bad landing", detail: `${name} is ${closed ? "closed" : "open"}, with ${length} commits` };
  }
}
