import type { Event } from "../../../libs/contracts/index.js";
import { describeEvent, type History, type Violation } from "../history.js";

interface Link {
  readonly to: string;
  readonly type: string;
}

/** The dependency graph, worked out from the log without the product's code. A node is `repository id#issue id`. */
class Graph {
  readonly #links = new Map<string, Link[]>();
  /** Whether each issue is neither closed nor deleted. */
  readonly #active = new Map<string, boolean>();

  apply(event: Event): void {
    const { body } = event;
    const own = (id: string): string => nodeOf(event, id);
    switch (body?.$case) {
      case "issue_imported":
        for (const edge of body.value.added_edges) this.#link(own(edge.issue_id), own(edge.depends_on_id), edge.type);
        this.#active.set(own(body.value.issue_id), true);
        break;
      case "issue_created":
      case "issue_reopened":
        this.#active.set(own(body.value.issue_id), true);
        break;
      case "issue_synced": {
        const { issue_id, origin, fields, imported_fields } = body.value;
        if (imported_fields?.deleted) this.#active.set(own(issue_id), false);
        else if (fields?.status) this.#active.set(own(issue_id), origin?.category !== "done");
        break;
      }
      case "issue_closed":
      case "issue_deleted":
        this.#active.set(own(body.value.issue_id), false);
        break;
      case "far_end_changed": {
        const { far_repository_id, far_issue_id, state } = body.value;
        this.#active.set(`${far_repository_id}#${far_issue_id}`, Boolean(state?.live && state.category !== "closed"));
        break;
      }
      case "edge_added":
      case "edge_removed": {
        if (!body.value.edge) break;
        const { issue_id, depends_on_id, far_repository_id, type } = body.value.edge;
        const to = far_repository_id ? `${far_repository_id}#${depends_on_id}` : own(depends_on_id);
        if (body.$case === "edge_added") this.#link(own(issue_id), to, type);
        else this.#unlink(own(issue_id), to, type);
      }
    }
  }

  /** Says why an issue is not ready, if it is not. The run's parents never form a cycle. */
  obstacle(node: string): string | undefined {
    return this.#active.get(node) ? this.#blocker(node) : "it was closed, deleted or missing";
  }

  findCycle(): string[] | undefined {
    const cleared = new Set<string>();
    const visit = (node: string, path: readonly string[]): string[] | undefined => {
      if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
      if (cleared.has(node)) return undefined;
      for (const { to } of this.#linksOf(node)) {
        const cycle = visit(to, [...path, node]);
        if (cycle) return cycle;
      }
      cleared.add(node);
      return undefined;
    };
    return [...this.#links.keys()].map((node) => visit(node, [])).find(Boolean);
  }

  #blocker(node: string): string | undefined {
    return this.#linksOf(node)
      .filter(({ to }) => this.#active.get(to))
      .map(({ to, type }) => (type === "parent-child" ? this.#blocker(to) : `${to} blocked it`))
      .find(Boolean);
  }

  #linksOf(node: string): Link[] {
    return this.#links.get(node) ?? [];
  }

  #link(from: string, to: string, type: string): void {
    this.#links.set(from, [...this.#linksOf(from), { to, type }]);
  }

  #unlink(from: string, to: string, type: string): void {
    this.#links.set(
      from,
      this.#linksOf(from).filter((link) => link.to !== to || link.type !== type),
    );
  }
}

function nodeOf({ stream }: Event, id: string): string {
  return `${stream.split(".")[1]}#${id}`;
}

/** Each claimed issue was ready, by what its repository knew then, which includes its copies of far ends. */
export function* checkClaimsWereReady({ log }: History): Iterable<Violation> {
  const graphs = new Map<string, Graph>();
  for (const event of log) {
    const { stream, repository, body } = event;
    const graph = graphs.get(stream) ?? new Graph();
    graphs.set(stream, graph);
    graph.apply(event);
    if (body?.$case !== "issue_claimed") continue;
    const obstacle = graph.obstacle(nodeOf(event, body.value.issue_id));
    const claim = `${repository}#${body.value.issue_id} was claimed at ${describeEvent(event)}`;
    if (obstacle) yield { kind: "not ready", detail: `${claim}, although ${obstacle}` };
  }
}

/** The edges of all repositories together have no cycle in the end. */
export function* checkNoCycle({ log }: History): Iterable<Violation> {
  const graph = new Graph();
  for (const event of log) graph.apply(event);
  const cycle = graph.findCycle();
  if (cycle) yield { kind: "cycle", detail: cycle.join(" -> ") };
}
