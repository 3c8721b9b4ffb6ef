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
import { isSameLogin } from "../forge-clients/mentions.js";

/** From the reason of a withdrawal to that of the request which it takes back. */
export const WITHDRAWALS: ReadonlyMap<string, string> = new Map([
  ["unassigned", "assigned"],
  ["review_request_removed", "review_requested"],
]);

export const BUDGET_WINDOW_MS = 3_600_000;

export function isOn(guard: Guard, settings: TriageSettings): boolean {
  return !settings.disabled_guards.includes(guard);
}

export function isAllowed(forge: string, login: string, { trusted_actors }: TriageSettings): boolean {
  return (
    login !== "" && trusted_actors.some((entry) => isSameLogin(entry, login) || isSameLogin(entry, `${forge}:${login}`))
  );
}

/** The table, then the first rule that matches, then the guards. A guard only ever makes less happen. */
export function decideVerdict(
  notification: Notification,
  facts: TriageFacts,
  settings: TriageSettings,
): TriageDecision {
  const usual = classify(notification.reason);
  const step = `The default for the reason ${quote(notification.reason)} is ${describe(usual)}.`;
  let decision: TriageDecision = { ...usual, decided_by: "table", steps: [step] };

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

interface Stop {
  /** The last two cannot be turned off. */
  readonly name: Guard | "no_thread" | "backlog";
  readonly verdict: "surface" | "ignore";
  readonly why: string;
}

function guard(
  { verdict, decided_by }: TriageDecision,
  { forge, actor, reason, number }: Notification,
  facts: TriageFacts,
  settings: TriageSettings,
): Stop | undefined {
  if (isOn("own_activity", settings) && facts.own) {
    return { name: "own_activity", verdict: "ignore", why: "Muster's own account did this" };
  }
  if (isOn("closed_thread", settings) && WITHDRAWALS.has(reason) && decided_by === "table") {
    return { name: "closed_thread", verdict: "ignore", why: "it takes a request back, and so ends any wait for that" };
  }
  if (verdict !== "agent") return undefined;

  if (number === 0) return { name: "no_thread", verdict: "surface", why: "it is about no issue or pull request" };
  if (facts.backlog) {
    return { name: "backlog", verdict: "surface", why: "it happened before Muster watched the repository" };
  }
  if (isOn("trusted_actor", settings) && !facts.writer && !isAllowed(forge, actor, settings)) {
    const why = actor
      ? `${quote(actor)} is not known to have write access, and is not on the allow list`
      : "it cannot be told who did this";
    return { name: "trusted_actor", verdict: "surface", why };
  }
  if (isOn("trusted_actor", settings) && facts.assigner !== undefined && !isAllowed(forge, facts.assigner, settings)) {
    const why = `the thread was assigned by ${quote(facts.assigner)}, who has no write access and is not on the allow list`;
    return { name: "trusted_actor", verdict: "surface", why };
  }
  if (isOn("closed_thread", settings)) {
    if (facts.withdrawn) return { name: "closed_thread", verdict: "ignore", why: "the request has been taken back" };
    if (facts.closed) return { name: "closed_thread", verdict: "surface", why: "the thread is closed" };
  }
  const budget = settings.budget || DEFAULT_BUDGET;
  if (isOn("budget", settings) && facts.recent_dispatches >= budget) {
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
