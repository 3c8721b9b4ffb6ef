import type { EventBody } from "../../../libs/contracts/event-body.js";

/** The review history of one branch or issue. It is stored as JSON, so the field names must not change. */
export interface Change {
  readonly author: string;
  /** The intent that the judge accepted. Empty until one is accepted. */
  readonly intent: string;
  readonly refusedIntents: readonly Readonly<{ intent: string; cause: string }>[];
  /** The base and the tree of the version that was submitted last. */
  readonly base: string;
  readonly tree: string;
  readonly gates: readonly GateHistory[];
}

/** A change's history at one gate. */
export interface GateHistory {
  readonly gate: string;
  /** The digest that was submitted last, and the tree that it came from. */
  readonly digest: string;
  readonly tree: string;
  /** The last digest that a reviewer saw. */
  readonly reviewedDigest: string;
  readonly rounds: number;
  /** The number of rounds since the last pass. Only these count towards `max_rounds`. */
  readonly failedRounds: number;
  readonly stuck: boolean;
}

const NEW_CHANGE: Change = { author: "", intent: "", refusedIntents: [], base: "", tree: "", gates: [] };
const NO_FAILED_ROUNDS = { failedRounds: 0, stuck: false };

export function gateHistory(change: Change | undefined, gate: string): GateHistory {
  const known = change?.gates.find((history) => history.gate === gate);
  return known ?? { gate, digest: "", tree: "", reviewedDigest: "", rounds: 0, ...NO_FAILED_ROUNDS };
}

export function changeNamedBy({ value }: EventBody): string {
  const { change, verdict } = value as { change?: string; verdict?: { change: string } };
  return change ?? verdict?.change ?? "";
}

export function evolveChange(before: Change | undefined, body: EventBody): Change {
  const change = before ?? NEW_CHANGE;
  const updateGate = (gate: string, update: (history: GateHistory) => Partial<GateHistory>): Change => {
    const history = gateHistory(change, gate);
    const others = change.gates.filter((other) => other !== history);
    return { ...change, gates: [...others, { ...history, ...update(history) }] };
  };
  switch (body.$case) {
    case "change_opened":
      return { ...NEW_CHANGE, author: body.value.author };
    case "change_submitted": {
      const { gate, digest, base, tree, reviewed } = body.value;
      return { ...updateGate(gate, () => ({ digest, tree, ...(reviewed && { reviewedDigest: digest }) })), base, tree };
    }
    case "intent_judged": {
      const { intent, accepted, cause } = body.value;
      return accepted
        ? { ...change, intent }
        : { ...change, refusedIntents: [...change.refusedIntents, { intent, cause }] };
    }
    case "round_finished": {
      const { verdict, state } = body.value;
      return updateGate(verdict?.gate ?? "", ({ rounds, failedRounds }) => ({
        reviewedDigest: verdict?.digest ?? "",
        rounds: rounds + 1,
        ...(state === "passed" ? NO_FAILED_ROUNDS : { failedRounds: failedRounds + 1 }),
      }));
    }
    case "fix_accepted":
      return updateGate(body.value.verdict?.gate ?? "", () => NO_FAILED_ROUNDS);
    case "findings_waived":
      return body.value.state === "passed" ? updateGate(body.value.gate, () => NO_FAILED_ROUNDS) : change;
    case "rounds_granted":
      return updateGate(body.value.gate, () => NO_FAILED_ROUNDS);
    case "review_stuck":
      return updateGate(body.value.gate, () => ({ stuck: true }));
    default:
      return change;
  }
}
