import type { JsonClient } from "../../client/json-client.js";
import type { Json } from "../../client/json-methods.js";
import type { RepositoryName } from "../../client/repository.js";
import type { Finding, GateResult, ReviewedChange, ReviewingRun } from "../../contracts/index.js";
import type { Reason } from "../../contracts/refusal.js";
import { type GateState, REVIEWED_STATES } from "../../domain/verdicts/gate-state.js";
import { foldTrailer } from "../../domain/verdicts/trailer.js";
import type { Gate } from "./policy.js";
import { type ReviewTarget, readScope, type Scope } from "./target.js";

/** A change, the gates that review it, and the client of the server that decides. */
export interface Review {
  readonly client: JsonClient;
  readonly repository: RepositoryName;
  readonly target: ReviewTarget;
  readonly gates: readonly Gate[];
  readonly change: Partial<Pick<ReviewedChange, "name" | "branch" | "author" | "issue_id">>;
  /** Set by a worker, which then relies only on its own reviewers' passes and on independent ones. */
  readonly run?: ReviewingRun | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A gate's result, with a type for the state that the generated message has as a plain string. */
export type GateOutcome = Json<GateResult> & { readonly state: GateState };

export interface ReviewOutcome {
  /** The worst state of a blocking gate. `skipped` if no gate had anything to review. */
  readonly state: GateState;
  readonly gates: readonly GateOutcome[];
}

/** The fields that every request about one gate has. */
type GateRequest = RepositoryName &
  Readonly<{ change: Partial<ReviewedChange>; gate: Gate["definition"]; files: Scope["files"]; run: Review["run"] }>;

export function mayLand({ state }: ReviewOutcome): boolean {
  return state === "passed" || state === "skipped";
}

/** Returns the trailers as a commit message has them. They are folded here, because an older server does not. */
export function trailersOf(results: readonly GateOutcome[]): string[] {
  return results.flatMap(({ trailer }) => (trailer ? foldTrailer(trailer) : []));
}

export function locationOf({ path, line }: Finding): string {
  return line > 0 ? `${path}:${line}` : path;
}

/**
 * Calls `settle` concurrently for each gate that has files in scope. One gate's error does not stop the others, so
 * their verdicts are stored for the next attempt. An advisory gate's error is reported in its result, and is not
 * thrown.
 */
export async function eachGate(
  { repository, target, gates, change, run, signal }: Review,
  settle: (request: GateRequest, gate: Gate, scope: Scope) => Promise<Json<GateResult> | null>,
): Promise<ReviewOutcome> {
  const answer = async (gate: Gate): Promise<GateOutcome> => {
    const scope = await readScope(target, gate);
    if (scope.files.length === 0) return skipped(gate, "");
    const origin = { ...change, base: target.base, tree: target.tree };
    try {
      const request = { ...repository, change: origin, gate: gate.definition, files: scope.files, run };
      const result = await settle(request, gate, scope);
      if (!result) throw new Error(`the server gave no result for the gate ${gate.definition.name}`);
      return result as GateOutcome;
    } catch (error) {
      const { reason, message } = error as Error & { reason?: Reason };
      const isAuthorError = reason === "intent_refused" || reason === "invalid_argument";
      if (!gate.definition.advisory || isAuthorError || signal?.aborted) throw error;
      return skipped(gate, message);
    }
  };
  const results = (await Promise.allSettled(gates.map(answer))).map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
  return joinOutcomes(results);
}

export function joinOutcomes(results: readonly GateOutcome[]): ReviewOutcome {
  return {
    state: REVIEWED_STATES.find((state) => results.some((result) => result.state === state)) ?? "skipped",
    gates: results,
  };
}

/** Returns each gate's current verdict, without starting a review. */
export function lookUpVerdicts(review: Review): Promise<ReviewOutcome> {
  const { client, signal } = review;
  return eachGate(
    review,
    async (request) => (await client.call("ReviewGateService/GetVerdict", request, { signal })).result,
  );
}

function skipped({ definition: { name, advisory } }: Gate, reason: string): GateOutcome {
  const counts = { major: 0, moderate: 0, minor: 0 };
  const unreviewed = { digest: "", attestation: "", reviewer: "", round: 0, intent: "", notes: "" };
  return {
    gate: name,
    state: "skipped",
    ...counts,
    findings: [],
    trailer: "",
    folded_trailer: "",
    reason,
    advisory,
    ...unreviewed,
    unreviewed_fix: false,
    stuck: false,
    acceptance: null,
  };
}
