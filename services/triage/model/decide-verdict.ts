import { fold } from "../../../libs/common/text/fold.js";
import type {
  Notification,
  TriageDecision,
  TriageFacts,
  TriageRule,
  TriageSettings,
} from "../../../libs/contracts/index.js";
import { quote } from "../../../libs/contracts/refusal.js";
import { classify } from "../../../libs/domain/triage/classify.js";
import { DEFAULT_BUDGET, type Guard } from "../../../libs/domain/triage/guards.js";
import { isSameLogin } from "./forge/mentions.js";

/** Maps the reason of a withdrawal to the reason of the request that it withdraws. */
export const WITHDRAWALS: ReadonlyMap<string, string> = new Map([
  ["unassigned", "assigned"],
  ["review_request_removed", "review_requested"],
]);

export const BUDGET_WINDOW_MS = 3_600_000;

export function isGuardOn(guard: Guard, settings: TriageSettings): boolean {
  return !settings.disabled_guards.includes(guard);
}

export function isOnAllowList(forge: string, login: string, { trusted_actors }: TriageSettings): boolean {
  const matchesLogin = (entry: string): boolean => isSameLogin(entry, login) || isSameLogin(entry, `${forge}:${login}`);
  return login !== "" && trusted_actors.some(matchesLogin);
}

/** Applies the default table, then the first matching rule, then the guards. A guard never starts an agent. */
export function decideVerdict(
  notification: Notification,
  facts: TriageFacts,
  settings: TriageSettings,
): TriageDecision {
  const byDefault = classify(notification.reason);
  const step = `The default for the reason ${quote(notification.reason)} is ${describe(byDefault)}.`;
  let decision: TriageDecision = { ...byDefault, decided_by: "table", steps: [step] };

  const rule = settings.rules.find((candidate) => matches(candidate, notification));
  if (rule) {
    const steps = [step, `The rule ${quote(rule.name)} makes it ${describe(rule)}.`];
    decision = { verdict: rule.verdict, role: rule.role, decided_by: `rule:${rule.name}`, steps };
  }

  const stop = decision.verdict === "ignore" ? undefined : guard(decision, notification, facts, settings);
  if (!stop) return decision;
  const steps = [...decision.steps, `The guard ${stop.name} makes it ${stop.verdict}: ${stop.why}.`];
  return { verdict: stop.verdict, role: "", decided_by: `guard:${stop.name}`, steps };
}

interface GuardResult {
  /** `no_thread` and `backlog` cannot be turned off. */
  readonly name: Guard | "no_thread" | "backlog";
  readonly verdict: "surface" | "ignore";
  readonly why: string;
}

function guard(
  { verdict, decided_by }: TriageDecision,
  { forge, actor, reason, number }: Notification,
  facts: TriageFacts,
  settings: TriageSettings,
): GuardResult | undefined {
  const isOn = (name: Guard): boolean => isGuardOn(name, settings);
  if (isOn("own_activity") && facts.own)
    return { name: "own_activity", verdict: "ignore", why: "Muster's own account did this" };
  if (isOn("closed_thread") && WITHDRAWALS.has(reason) && decided_by === "table") {
    return { name: "closed_thread", verdict: "ignore", why: "it withdraws a request, so no dispatch waits for it" };
  }
  if (verdict !== "agent") return undefined;

  if (number === 0) return { name: "no_thread", verdict: "surface", why: "it is about no issue or pull request" };
  if (facts.backlog) {
    return { name: "backlog", verdict: "surface", why: "it happened before Muster watched the repository" };
  }
  const isUntrusted = (login: string): boolean => isOn("trusted_actor") && !isOnAllowList(forge, login, settings);
  if (!facts.writer && isUntrusted(actor)) {
    const why = actor
      ? `${quote(actor)} is not known to have write access, and is not on the allow list`
      : "the actor is unknown";
    return { name: "trusted_actor", verdict: "surface", why };
  }
  if (facts.assigner !== undefined && isUntrusted(facts.assigner)) {
    const why = `the thread was assigned by ${quote(facts.assigner)}, who has no write access and is not on the allow list`;
    return { name: "trusted_actor", verdict: "surface", why };
  }
  if (isOn("closed_thread")) {
    if (facts.withdrawn) return { name: "closed_thread", verdict: "ignore", why: "the request has been withdrawn" };
    if (facts.closed) return { name: "closed_thread", verdict: "surface", why: "the thread is closed" };
  }
  const budget = settings.budget || DEFAULT_BUDGET;
  if (isOn("budget") && facts.recent_dispatches >= budget) {
    const spent = `the thread has used its budget of ${budget} an hour`;
    return facts.budget_reported
      ? { name: "budget", verdict: "ignore", why: `${spent}, and a person has been told` }
      : { name: "budget", verdict: "surface", why: spent };
  }
  return undefined;
}

function matches(rule: TriageRule, { reason, actor, labels, is_pr, number, title }: Notification): boolean {
  const anyOf = (wanted: readonly string[], given: readonly string[]): boolean =>
    wanted.length === 0 || wanted.some((value) => given.some((other) => fold(other) === fold(value)));
  const kind = number === 0 ? "neither" : is_pr ? "pr" : "issue";
  return (
    anyOf(rule.reasons, [reason]) &&
    (rule.actors.length === 0 || rule.actors.some((login) => isSameLogin(login, actor))) &&
    anyOf(rule.labels, labels) &&
    (rule.kind === "" || rule.kind === kind) &&
    fold(title).includes(fold(rule.title))
  );
}

function describe({ verdict, role }: { verdict: string; role: string }): string {
  return role ? `${verdict}, as ${role}` : verdict;
}
