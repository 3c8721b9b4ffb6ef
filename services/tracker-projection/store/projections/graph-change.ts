import { isDeepStrictEqual } from "node:util";
import {
  FORWARDED_TALLIES,
  SIGNAL_RULES,
  type SignalRule,
  signalsOf,
  withReadiness,
} from "../../model/readiness/ready.js";
import { type Level, NO_SIGNAL, strongest, withSignalChange } from "../../model/readiness/signals.js";
import { type EdgeRow, otherEnd } from "../../model/rows/edge.js";
import type { IssueRow, TallyName } from "../../model/rows/issue.js";
import type { TrackerState } from "../tracker-state.js";

export interface NodeChange {
  readonly before: IssueRow;
  readonly after: IssueRow;
}

interface Draft {
  readonly before: IssueRow;
  issue: IssueRow;
  /** For each of `SIGNAL_RULES`, the level at which the receivers have counted this node's signal. */
  readonly sent: Level[];
  /** Forwarded tallies that are ignored for now, because they may only hold this node's own signal from a cycle. */
  readonly ignored: Set<TallyName>;
}

/** A signal whose level has changed, and whose receivers have not been updated yet. */
interface SignalChange {
  readonly sender: Draft;
  readonly rule: SignalRule;
  readonly from: Level;
  readonly to: Level;
}

/**
 * Applies one event's changes to the dependency graph, and propagates the signals that they change.
 *
 * An import can create cycles, in which issues would keep each other blocked or urgent after the cause is gone. So
 * propagation has two passes. In the first, a node whose forwarded signal weakens ignores that whole tally, which
 * withdraws the signal from everything downstream. Whatever is still counted after that has a real cause, and the
 * second pass forwards it again.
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

  /** Replaces a loaded node's own fields. Call this before adding or removing any of that node's edges. */
  update(issue: IssueRow): void {
    this.#change(this.#draft(issue.key), issue);
  }

  /** The nodes at both ends must have been loaded. */
  addEdge(edge: EdgeRow): void {
    this.#state.edges.put(edge, this.#position);
    this.#connect(edge, 1);
  }

  removeEdge(edge: EdgeRow): void {
    this.#state.edges.remove(edge.key, this.#position);
    this.#connect(edge, -1);
  }

  /** Propagates signals until none changes. Then it stores and returns the nodes that have changed. */
  async settle(): Promise<NodeChange[]> {
    await this.#propagate();
    for (const draft of this.#drafts.values()) {
      if (draft.ignored.size > 0) this.#unsettled.add(draft);
      draft.ignored.clear();
    }
    await this.#propagate();

    const changes = [...this.#drafts.values()]
      .map(({ before, issue }) => ({ before, after: withReadiness(issue) }))
      .filter(({ before, after }) => before.version !== after.version || !isDeepStrictEqual(before, after));
    for (const { after } of changes) this.#state.issues.put(after, this.#position);
    return changes;
  }

  /** Propagates breadth first, so that each level of the graph costs a few queries however many nodes it has. */
  async #propagate(): Promise<void> {
    const { edges, issues } = this.#state;
    while (this.#unsettled.size > 0) {
      const changes = [...this.#unsettled].flatMap(takeSignalChanges);
      this.#unsettled.clear();
      if (changes.length === 0) return;
      for (const direction of ["out", "in"] as const) {
        const senders = changes.filter(({ rule }) => rule.direction === direction).map(({ sender }) => sender.issue);
        await edges.loadAround(senders, direction);
      }
      const deliveries = changes.map((change) => ({ change, receivers: this.#receivers(change) }));
      await issues.load(deliveries.flatMap(({ receivers }) => receivers));
      for (const { change, receivers } of deliveries) {
        for (const key of receivers) this.#recount(this.#draft(key), change.rule.into, change.from, change.to);
      }
    }
  }

  #receivers({ sender, rule: { direction, along } }: SignalChange): string[] {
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
    for (const [index, rule] of SIGNAL_RULES.entries()) {
      if (rule.direction === "self" || !rule.along(edge)) continue;
      const [sender, receiver] = rule.direction === "out" ? [from, to] : [to, from];
      const level = sender.sent[index] ?? NO_SIGNAL;
      if (level !== NO_SIGNAL)
        this.#recount(receiver, rule.into, step > 0 ? NO_SIGNAL : level, step > 0 ? level : NO_SIGNAL);
    }
  }

  /** Updates a receiver after one sender's signal has changed from one level to another. */
  #recount(receiver: Draft, tally: TallyName, from: Level, to: Level): void {
    const { issue } = receiver;
    if (FORWARDED_TALLIES.has(tally) && to > from && from === strongest(issue, tally)) receiver.ignored.add(tally);
    this.#change(receiver, withSignalChange(issue, tally, from, to));
  }

  #change(draft: Draft, issue: IssueRow): void {
    for (const [tally, ownLevel] of FORWARDED_TALLIES) {
      if (ownLevel(issue) > ownLevel(draft.issue)) draft.ignored.add(tally);
    }
    draft.issue = issue;
    this.#unsettled.add(draft);
  }

  #draft(key: string): Draft {
    let draft = this.#drafts.get(key);
    if (!draft) {
      const issue = this.#state.node(key);
      const signals = signalsOf(issue);
      draft = { before: issue, issue, sent: SIGNAL_RULES.map((rule) => rule.level(signals)), ignored: new Set() };
      this.#drafts.set(key, draft);
    }
    return draft;
  }
}

function takeSignalChanges(sender: Draft): SignalChange[] {
  const signals = signalsOf(sender.issue, sender.ignored);
  const changes: SignalChange[] = [];
  for (const [index, rule] of SIGNAL_RULES.entries()) {
    const [from = NO_SIGNAL, to] = [sender.sent[index], rule.level(signals)];
    sender.sent[index] = to;
    if (from !== to) changes.push({ sender, rule, from, to });
  }
  return changes;
}
