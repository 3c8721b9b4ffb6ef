import { readDuration } from "../../contracts/duration.js";
import { type Reason, Refusal } from "../../contracts/refusal.js";
import type { Invoke, JsonObject } from "./invoke.js";

const CLAIM = "TrackerService/ClaimWork";
const UPDATE = "TrackerService/UpdateIssue";
const FINISHES = ["TrackerService/CloseIssue", "TrackerService/ReleaseIssue"];

/** With three renewals per lease period, two in a row can fail before the lease expires. */
const RENEWALS_PER_TTL = 3;
const MIN_DELAY_MS = 250;
const MAX_DELAY_MS = 20 * 60_000;
const RETRY_MS = 2_000;
const RENEWAL_TIMEOUT_MS = 10_000;
const TRANSIENT_REASONS: readonly Reason[] = ["unavailable", "rate_limited", "internal"];
const MAX_TRACKED_REQUESTS = 1_000;

interface HeldLease {
  /** The request for `RenewLease`. */
  readonly claim: Readonly<{ owner: unknown; name: unknown; id: string; lease: string }>;
  /** Infinite for a lease that never ends. */
  readonly ttlMs: number;
  timer?: NodeJS.Timeout;
}

interface Granted {
  readonly issue: { readonly id: string } | null;
  readonly lease: { readonly id: string; readonly expires_at: string } | null;
}

/**
 * Tracks one agent's leases: adds them to the agent's writes, and renews them until `stop` is called. A lost lease is
 * still sent once, so that the agent gets `lease_lost` instead of finishing work that another agent may now hold.
 */
export class LeaseKeeper {
  readonly #held = new Map<string, HeldLease>();
  readonly #leaseByRequestId = new Map<string, string | undefined>();
  readonly #stopped = new AbortController();

  /** `forAgent` makes the agent's own calls, and `inBackground` the renewals. */
  constructor(
    private readonly forAgent: Invoke,
    private readonly inBackground: Invoke,
  ) {}

  readonly invoke: Invoke = async (path, request, options) => {
    if (path !== CLAIM && path !== UPDATE && !FINISHES.includes(path)) return this.forAgent(path, request, options);
    const key = issueKey(request, request.id);
    const held = this.#held.get(key);
    const lease = request.lease || this.#leaseFor(request, held);
    try {
      const answer = await this.forAgent(path, lease ? { ...request, lease } : request, options);
      if (path === CLAIM) this.#keep(request, answer as unknown as Granted);
      else if (path !== UPDATE) this.#forget(key, held);
      else if (held && (request.fields as JsonObject).status !== undefined) {
        // Only the tracker knows whether the new status has ended the claim, and a renewal finds that out.
        if ((await this.#renew(held)) === "ended") this.#forget(key, held);
      }
      return answer;
    } catch (error) {
      const isLost = error instanceof Refusal && error.reason === "lease_lost";
      if (isLost && lease === held?.claim.lease) this.#forget(key, held);
      throw error;
    }
  };

  /** Stops renewing. Each lease then lasts until it expires. */
  stop(): void {
    this.#stopped.abort();
    for (const [key, held] of this.#held) this.#forget(key, held);
  }

  #leaseFor({ request_id: requestId, force }: JsonObject, held: HeldLease | undefined): string | undefined {
    const lease = force ? undefined : held?.claim.lease;
    if (typeof requestId !== "string" || requestId === "") return lease;
    // A retry must send exactly the same request, even if the first attempt has since taken or ended a lease.
    if (!this.#leaseByRequestId.has(requestId)) this.#leaseByRequestId.set(requestId, lease);
    const [oldest = ""] = this.#leaseByRequestId.keys();
    const sent = this.#leaseByRequestId.get(requestId);
    if (this.#leaseByRequestId.size > MAX_TRACKED_REQUESTS) this.#leaseByRequestId.delete(oldest);
    return sent;
  }

  #keep(request: JsonObject, { issue, lease }: Granted): void {
    if (!issue || !lease) return;
    const key = issueKey(request, issue.id);
    const before = this.#held.get(key);
    this.#forget(key, before);
    // The server's clock may differ from this one, so `expires_at` is the last resort.
    const knownTtlMs =
      readDuration(String(request.ttl ?? "")) ?? (before?.claim.lease === lease.id ? before.ttlMs : undefined);
    const held: HeldLease = {
      claim: { owner: request.owner, name: request.name, id: issue.id, lease: lease.id },
      ttlMs: lease.expires_at ? (knownTtlMs ?? Date.parse(lease.expires_at) - Date.now()) : Number.POSITIVE_INFINITY,
    };
    this.#held.set(key, held);
    if (Number.isFinite(held.ttlMs)) this.#schedule(key, held, MAX_DELAY_MS);
  }

  #forget(key: string, held: HeldLease | undefined): void {
    clearTimeout(held?.timer);
    if (this.#held.get(key) === held) this.#held.delete(key);
  }

  #schedule(key: string, held: HeldLease, withinMs: number): void {
    if (this.#stopped.signal.aborted || this.#held.get(key) !== held) return;
    const delayMs = Math.min(withinMs, Math.max(MIN_DELAY_MS, held.ttlMs / RENEWALS_PER_TTL));
    held.timer = setTimeout(async () => {
      const outcome = await this.#renew(held);
      if (outcome !== "ended") this.#schedule(key, held, outcome === "renewed" ? MAX_DELAY_MS : RETRY_MS);
    }, delayMs);
  }

  async #renew({ claim }: HeldLease): Promise<"renewed" | "ended" | "failed"> {
    const signal = AbortSignal.any([this.#stopped.signal, AbortSignal.timeout(RENEWAL_TIMEOUT_MS)]);
    try {
      await this.inBackground("TrackerService/RenewLease", claim, { signal });
      return "renewed";
    } catch (error) {
      return error instanceof Refusal && !TRANSIENT_REASONS.includes(error.reason) ? "ended" : "failed";
    }
  }
}

function issueKey({ owner, name }: JsonObject, id: unknown): string {
  return `${`${owner}/${name}`.toLowerCase()}#${String(id).trim()}`;
}
