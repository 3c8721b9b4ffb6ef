import { deletedIn, type History, type Violation } from "../history.js";

/** Each view has the same rows after a rebuild, each as often. */
export function* checkViews({ views: { live, rebuilt, grownStreams = [] } }: History): Iterable<Violation> {
  const warning = grownStreams.length > 0 ? `The run was not at rest, since ${grownStreams.join(", ")} grew: ` : "";
  for (const name of Object.keys({ ...live, ...rebuilt })) {
    const [before, after] = [(live[name] ?? []).toSorted(), (rebuilt[name] ?? []).toSorted()];
    const index = (before.length > after.length ? before : after).findIndex((_, at) => before[at] !== after[at]);
    if (index === -1) continue;
    const detail = `${name} has ${before[index] ?? "no row"} where its rebuild has ${after[index] ?? "no row"}`;
    yield { kind: "view differs", detail: warning + detail };
  }
}

/** In the end a repository knows whether each issue that it waits for in another one is closed or deleted. */
export function* checkFarEnds({ log, issues }: History): Iterable<Violation> {
  const names = new Map(log.map(({ stream, repository }) => [stream.split(".")[1], repository]));
  const beliefs = new Map<string, { repository: string; far: string; belief: string }>();
  const stateOf = (isLive: boolean, isClosed = false) => (isLive ? (isClosed ? "closed" : "not closed") : "deleted");
  const edgeCounts = new Map<string, number>();
  for (const { repository, body } of log) {
    if (body?.$case === "edge_added" || body?.$case === "edge_removed") {
      const { far_repository_id, depends_on_id } = body.value.edge ?? {};
      const key = `${repository} ${names.get(far_repository_id)}#${depends_on_id}`;
      edgeCounts.set(key, (edgeCounts.get(key) ?? 0) + (body.$case === "edge_added" ? 1 : -1));
    }
    if (body?.$case !== "far_end_changed") continue;
    const { far_repository_id, far_issue_id, state } = body.value;
    const far = `${names.get(far_repository_id)}#${far_issue_id}`;
    const belief = stateOf(state?.live ?? false, state?.category === "closed");
    beliefs.set(`${repository} ${far}`, { repository, far, belief });
  }
  const deleted = deletedIn(log);
  for (const [key, { repository, far, belief }] of beliefs) {
    if (edgeCounts.get(key) && belief !== stateOf(!deleted.has(far), issues.get(far)?.closed))
      yield { kind: "stale far end", detail: `${repository} wrongly takes ${far} for ${belief}` };
  }
}
