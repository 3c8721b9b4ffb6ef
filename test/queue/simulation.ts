import assert from "node:assert/strict";
import type { EventBody } from "../../libs/contracts/event-body.js";
import { decideCandidate, decideJoin, decideLeave } from "../../services/merge-queue/model/decide-queue.js";
import { emptyQueue, evolveQueue } from "../../services/merge-queue/model/queue.js";
import { turnsOf } from "../../services/merge-queue/model/turns.js";
import { Random } from "../faults/random.js";

export interface Scenario {
  agents: number;
  changes: number;
  /** One change in this many fails the check by itself, or only on top of another. Its agent then repairs it. */
  failsAlone?: number;
  failsTogether?: number;
  seed?: number;
}

/** In seconds. A turn takes from half to one and a half times `turn`. */
export const TIMES = { turn: 600, check: 300, rebase: 0.2, push: 1 };
const RUNS_PER_AGENT = 5;

/**
 * Runs the queue's own rules against a simulated clock, agents and git. There is a machine for every check. It throws if
 * the queue stalls, if a tree lands that has not passed, or if a change is blamed for another's fault.
 */
export function simulate({ agents, changes: total, failsAlone, failsTogether, seed = 1 }: Scenario) {
  const random = new Random(seed, "simulation");
  let [queue, now, tip] = [emptyQueue("main"), 0, "0"];
  let [started, working, checks] = [0, 0, 0];
  const landedAt: number[] = [];
  const timers: { at: number; fire: () => void }[] = [];
  const later = (seconds: number, fire: () => void) => {
    const at = now + seconds;
    timers.splice(timers.findLastIndex((timer) => timer.at > at) + 1, 0, { at, fire });
  };
  const apply = (events: EventBody[]) => {
    for (const body of events) queue = evolveQueue(queue, body, now * 1000);
  };

  const [trees, badTrees, results] = [new Map<string, string>(), new Set<string>(), new Map<string, boolean>()];
  const treeOn = (parent: string, { id, fault }) => {
    const key = `${parent} ${id} ${fault}`;
    if (!trees.has(key)) trees.set(key, `${trees.size + 1}`);
    if (badTrees.has(parent) || fault) badTrees.add(trees.get(key));
    return trees.get(key);
  };
  const check = (tree: string, passes: boolean, isWanted: () => boolean, done: () => void) => {
    checks += 1;
    later(TIMES.check, () => {
      if (!isWanted()) return;
      results.set(tree, passes);
      apply([{ $case: "tree_checked", value: { passed: passes, is_base: false } } as EventBody]);
      done();
    });
  };

  /** What waits for an agent's place. Changes that were sent back go before new ones. */
  const returning: (() => void)[] = [];
  const queued = new Map<string, { change; known: string; tree?: string; busy?: boolean }>();
  const fillPlaces = () => {
    while (working < agents) {
      const hasRoom = started < total && started - landedAt.length < RUNS_PER_AGENT * agents;
      const next = returning.shift() ?? (hasRoom ? newChange() : undefined);
      if (!next) return;
      working += 1;
      next();
    }
  };
  const newChange = () => {
    const [alone, together] = [failsAlone, failsTogether].map((count) => count && random.oneIn(count));
    const change = { id: `${started++}`, fault: alone ? "alone" : together ? "together" : "" };
    return () => takeTurn(change);
  };
  const takeTurn = (change) =>
    later((TIMES.turn * random.between(50, 150)) / 100, () => join(change, false) || checkAlone(change));
  const checkAlone = (change) => {
    // The change that it fails with has not landed yet, so this tree is not the one that it will have.
    const tree = change.fault === "together" ? "" : treeOn(tip, change);
    const passes = change.fault !== "alone";
    check(
      tree,
      passes,
      () => true,
      () => (passes ? join(change, true) : takeTurn({ ...change, fault: "" })),
    );
  };
  const join = (change, checked: boolean) => {
    const events = decideJoin(queue, { run_id: change.id, job_id: change.id, title: "", impact: 2, checked }, 0);
    if (events.length === 0) return false;
    apply(events);
    queued.set(change.id, { change, known: "" });
    working -= 1;
    return true;
  };

  /** Does what a worker does with its turn. */
  const follow = (id: string, entry, { state, parent_tree, parent_job_id: on_job }) => {
    const report = (result: string) => {
      const candidate = { state: result, ...entry.on, tree: entry.tree, base_commit: "", shared: false };
      apply(decideCandidate(queue, id, candidate, true));
    };
    const result = () => (results.has(entry.tree) ? (results.get(entry.tree) ? "passed" : "failed") : "checking");
    const after = (seconds: number, step: () => void) => {
      entry.busy = true;
      later(seconds, () => {
        entry.busy = false;
        if (queued.get(id) === entry) step();
      });
    };
    if (entry.known !== `${state} ${parent_tree}`) {
      entry.known = `${state} ${parent_tree}`;
      if (state === "waiting") return;
      return after(TIMES.rebase, () => {
        entry.on = { parent_tree: state === "stacked" ? parent_tree : tip, on_job };
        const [before, tree] = [entry.tree, treeOn(entry.on.parent_tree, entry.change)];
        entry.tree = tree;
        report(result());
        const isWanted = () => queued.get(id) === entry && entry.tree === tree;
        if (tree !== before && !results.has(tree)) check(tree, !badTrees.has(tree), isWanted, () => report(result()));
      });
    }
    if (state !== "first" || result() === "checking") return;
    assert.equal(entry.on.parent_tree, tip);
    const passed = result() === "passed";
    assert.equal(passed, entry.change.fault === "", "A change is blamed if, and only if, the fault is its own.");
    if (passed) report("landing");
    after(passed ? TIMES.push : 0, () => {
      apply(decideLeave(queue, id, { reason: passed ? "landed" : "check_failed" }, 0));
      queued.delete(id);
      if (!passed) return void returning.push(() => takeTurn({ ...entry.change, fault: "" }));
      tip = entry.tree;
      landedAt.push(now);
    });
  };

  fillPlaces();
  while (landedAt.length < total) {
    const timer = timers.pop();
    assert.ok(timer, "The queue has stalled.");
    now = timer.at;
    timer.fire();
    const turns = turnsOf(queue);
    for (const [id, entry] of queued) {
      if (turns.has(id)) {
        if (!entry.busy) follow(id, entry, turns.get(id));
      } else if (queued.delete(id)) returning.push(() => checkAlone(entry.change));
    }
    fillPlaces();
  }
  // The first and the last fifth are left out, since the fleet is starting or running out of work then.
  const [from, to] = [Math.floor(total / 5), total - 1 - Math.floor(total / 5)];
  return { perHour: (3600 * (to - from)) / (landedAt[to] - landedAt[from]), checksPerChange: checks / total };
}
