import type { History, Violation } from "../history.js";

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

/** In the end a repository knows whether each issue that it waits for in another one is closed. */
export function* checkFarEnds({ log, issues }: History): Iterable<Violation> {
  const names = new Map(log.map(({ stream, repository }) => [stream.split(".")[1], repository]));
  const beliefs = new Map<string, { repository: string; far: string; closed: boolean }>();
  for (const { repository, body } of log) {
    if (body?.$case !== "far_end_changed") continue;
    const far = `${names.get(body.value.far_repository_id)}#${body.value.far_issue_id}`;
    beliefs.set(`${repository} ${far}`, { repository, far, closed: body.value.state?.category === "closed" });
  }
  for (const { repository, far, closed } of beliefs.values()) {
    if (issues.get(far)?.closed === closed) continue;
    yield {
      kind: "stale far end",
      detail: `${repository} wrongly takes ${far} for ${closed ? "closed" : "not closed"}`,
    };
  }
}
