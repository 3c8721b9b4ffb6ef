import { isDeepStrictEqual } from "node:util";
import { derive } from "../../model/readiness/ready.js";
import {
  FLOWS,
  type Flow,
  type Level,
  RELAYED_TALLIES,
  SILENT,
  signalsOf,
  strongest,
} from "../../model/readiness/signals.js";
import { otherEnd } from "../caches/edge-cache.js";
import type { EdgeRow, IssueRow, TallyName } from "../tables.js";
import type { TrackerState } from "../tracker-state.js";

export interface NodeChange {
  readonly before: IssueRow;
  readonly after: IssueRow;
}

interface Draft {
  readonly before: IssueRow;
  issue: IssueRow;
  /** The level of each flow as its receivers have counted it. */
  readonly sent: Level[];
  /** Relayed tallies that may hold nothing but this issue's own signal, come back around a cycle. */
  readonly doubted: Set<TallyName>;
}

/** A flow whose level has changed, and whose receivers have yet to hear of it. */
interface Notice {
  readonly sender: Draft;
  readonly flow: Flow;
  readonly from: Level;
  readonly to: Level;
}

/**
 * One event's effect on the graph: its direct changes, and then all that follows from them.
 *
 * Imports may hold cycles, in which issues would keep each other blocked or urgent after the cause has gone. So when
 * a relayed signal weakens, its receivers first stop trusting that tally, which withdraws the signal from everything
 * downstream. What is left in the tallies then has real grounds, and is passed on again.
 */
export class GraphChange {
  readonly #state: TrackerState;
  readonly #position: number;
  readonly #drafts = new Map<string, Draft>();
  readonly #unsettled = new Set<Draft>();

  constructor(state: TrackerState, position: number) {
    this.#state = state;
    this.#position = position;
  }

  /** Replaces a loaded node's own fields. It comes before any change to that node's edges. */
  update(issue: IssueRow): void {
    this.#change(this.#draft(issue.key), issue);
  }

  /** Both ends have been loaded. */
  addEdge(edge: EdgeRow): void {
    this.#state.edges.put(edge, this.#position);
    this.#connect(edge, 1);
  }

  removeEdge(edge: EdgeRow): void {
    this.#state.edges.remove(edge.key, this.#position);
    this.#connect(edge, -1);
  }

  /** Passes signals on until none changes, stores the nodes that differ, and gives those. */
  async settle(): Promise<NodeChange[]> {
    await this.#spread();
    for (const draft of this.#drafts.values()) {
      if (draft.doubted.size > 0) this.#unsettled.add(draft);
      draft.doubted.clear();
    }
    await this.#spread();

    const changes = [...this.#drafts.values()]
      .map(({ before, issue }) => ({ before, after: derive(issue) }))
      .filter(({ before, after }) => before.version !== after.version || !isDeepStrictEqual(before, after));
    for (const { after } of changes) this.#state.issues.put(after, this.#position);
    return changes;
  }

  /** Works in waves, so that each step away from the change costs a few queries however wide it is. */
  async #spread(): Promise<void> {
    const { edges, issues } = this.#state;
    while (this.#unsettled.size > 0) {
      const notices = [...this.#unsettled].flatMap(noticesOf);
      this.#unsettled.clear();
      for (const direction of ["out", "in"] as const) {
        const senders = notices.filter(({ flow }) => flow.direction === direction).map(({ sender }) => sender.issue);
        await edges.loadAround(senders, direction);
      }
      const deliveries = notices.map((notice) => ({ notice, receivers: this.#receivers(notice) }));
      await issues.load(deliveries.flatMap(({ receivers }) => receivers));
      for (const { notice, receivers } of deliveries) {
        for (const key of receivers) this.#recount(this.#draft(key), notice.flow.into, notice.from, notice.to);
      }
    }
  }

  #receivers({ sender, flow: { direction, along } }: Notice): string[] {
    if (direction === "self") return [sender.issue.key];
    return this.#state.edges
      .around(sender.issue.key, direction)
      .filter(along)
      .map((edge) => otherEnd(edge, direction));
  }

  #connect(edge: EdgeRow, step: 1 | -1): void {
    const [from, to] = [this.#draft(edge.from_key), this.#draft(edge.to_key)];
    from.issue = { ...from.issue, edges_out: from.issue.edges_out + step };
    to.issue = { ...to.issue, edges_in: to.issue.edges_in + step };
    for (const [index, flow] of FLOWS.entries()) {
      if (flow.direction === "self" || !flow.along(edge)) continue;
      const [sender, receiver] = flow.direction === "out" ? [from, to] : [to, from];
      const level = sender.sent[index] ?? SILENT;
      if (level !== SILENT) this.#recount(receiver, flow.into, step > 0 ? SILENT : level, step > 0 ? level : SILENT);
    }
  }

  /** One sender's signal has moved from one level to another. */
  #recount(receiver: Draft, tally: TallyName, from: Level, to: Level): void {
    const { issue } = receiver;
    if (RELAYED_TALLIES.has(tally) && to > from && from === strongest(issue, tally)) receiver.doubted.add(tally);
    const counts = Array.from(
      { length: SILENT },
      (_, level) => (issue.tallies[tally]?.[level] ?? 0) + Number(level === to) - Number(level === from),
    );
    const { [tally]: _old, ...others } = issue.tallies;
    const length = counts.findLastIndex((count) => count > 0) + 1;
    this.#change(receiver, {
      ...issue,
      tallies: length > 0 ? { ...others, [tally]: counts.slice(0, length) } : others,
    });
  }

  #change(draft: Draft, issue: IssueRow): void {
    for (const [tally, ownLevel] of RELAYED_TALLIES) {
      if (ownLevel(issue) > ownLevel(draft.issue)) draft.doubted.add(tally);
    }
    draft.issue = issue;
    this.#unsettled.add(draft);
  }

  #draft(key: string): Draft {
    let draft = this.#drafts.get(key);
    if (!draft) {
      const issue = this.#state.node(key);
      const signals = signalsOf(issue);
      draft = { before: issue, issue, sent: FLOWS.map((flow) => flow.level(signals)), doubted: new Set() };
      this.#drafts.set(key, draft);
    }
    return draft;
  }
}

function noticesOf(sender: Draft): Notice[] {
  const signals = signalsOf(sender.issue, sender.doubted);
  return FLOWS.flatMap((flow, index) => {
    const [from = SILENT, to] = [sender.sent[index], flow.level(signals)];
    sender.sent[index] = to;
    return from === to ? [] : { sender, flow, from, to };
  });
}
