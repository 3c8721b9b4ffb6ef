import { randomUUID } from "node:crypto";
import { durationArgument } from "../../../../libs/contracts/duration.js";
import {
  type ClaimWorkRequest,
  ClaimWorkResponse,
  type Lease,
  ReleaseIssueResponse,
  RenewLeaseResponse,
} from "../../../../libs/contracts/index.js";
import { Refusal } from "../../../../libs/contracts/refusal.js";
import type { Call } from "../../../../libs/server/bus/call.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import { invalidField } from "../../model/arguments.js";
import { decideClaim, decideRelease } from "../../model/claims/decide.js";
import { fleetOf, requireUnpaused } from "../../model/fleet/limits.js";
import { readFilter } from "../../model/issues/filter.js";
import { DEFAULT_TTL_MS, decideLeaseRenewal, hashLease, leaseLost, readTtl } from "../../model/issues/lease.js";
import { reasonsNotReady } from "../../model/readiness/ready.js";
import { checkOwnership } from "../../model/sources/ownership.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { NodeNames } from "../edges/names.js";
import type { TrackerHandlers } from "../handlers.js";
import { commandContext, issueCommand, issueToChange, prefetchIssue, readIssue } from "../issues/commands.js";
import { bestToClaim, claimedIssues, PREFETCH_CANDIDATES } from "./queries.js";
import { WorkWaiter } from "./work-waiter.js";

const NO_WORK: ClaimWorkResponse = { issue: undefined, lease: undefined };

export function claimHandlers(
  store: TrackerStore,
  service: ServiceContext,
): TrackerHandlers<"claimWork" | "renewLease" | "releaseIssue"> {
  const waiter = new WorkWaiter(service, store.db);
  return {
    async claimWork(request, call) {
      if (request.lease) {
        return store.command(call, ClaimWorkResponse, async (session) => {
          const { id, lease } = await renew(session, request);
          return { issue: await readIssue(session.view, id), lease };
        });
      }
      const waitMs = durationArgument("wait", request.wait) ?? 0;
      const options = request.id.trim() ? prefetchIssue(request.id) : PREFETCH_CANDIDATES;
      const attempt = (): Promise<ClaimWorkResponse | undefined> =>
        store.command(call, ClaimWorkResponse, (session) => claim(session, call, request), options);
      const wants = { ...request, request_id: "", wait: "", ttl: "" };
      const claimed = await waiter.wait(call, { waitMs, services: [service.name], wants }, (last) =>
        last ? attempt() : attempt().catch(unlessWorthWaiting),
      );
      return claimed ?? NO_WORK;
    },

    renewLease: (request, call) =>
      store.command(call, RenewLeaseResponse, (session) => renew(session, request), prefetchIssue(request.id)),

    releaseIssue: (request, call) =>
      issueCommand(store, call, ReleaseIssueResponse, request, async ({ view, append }, issue, context) => {
        await append(...checkOwnership(issue, decideRelease(issue, await view.textsOf(issue), request, context)));
        return { issue: await readIssue(view, issue.id) };
      }),
  };
}

/** Returns undefined if the request has no id and there is no issue to claim. */
async function claim(
  session: TrackerSession,
  call: Call,
  request: ClaimWorkRequest,
): Promise<ClaimWorkResponse | undefined> {
  const { view } = session;
  const [ttlMs, filter] = [readTtl(request.ttl) ?? DEFAULT_TTL_MS, readFilter(request.filter)];
  const context = await commandContext(session, call);
  requireUnpaused(fleetOf(await view.repository()));
  const issue = request.id.trim() ? await issueToChange(session, request.id) : await bestToClaim(view, filter, context);
  if (!issue) return undefined;

  const dependencies = issue.ready ? [] : await view.neighboursOf(issue, "out");
  const names = await NodeNames.ofNeighbours(view, call, dependencies);
  const reasons = issue.ready ? [] : reasonsNotReady(issue, dependencies, (node) => names.name(node));
  const leaseId = randomUUID();
  await session.append(decideClaim(issue, { leaseId, ttlMs, reasonsNotReady: reasons }, context));
  return { issue: await readIssue(view, issue.id), lease: leaseOn(session, issue.key, leaseId) };
}

async function renew(
  session: TrackerSession,
  request: { id: string; lease: string; ttl: string },
): Promise<RenewLeaseResponse> {
  const { lease } = request;
  if (lease.trim() === "") throw invalidField("lease", "No lease is given: pass the one that the claim returned.");
  const issue = await issueToChange(session, request.id.trim() || (await issueWithLease(session, lease)));
  await session.append(...decideLeaseRenewal(issue, { lease, force: false }, session.now, readTtl(request.ttl)));
  return { id: issue.id, lease: leaseOn(session, issue.key, lease) };
}

async function issueWithLease({ view }: TrackerSession, leaseId: string): Promise<string> {
  const issue = (await claimedIssues(view)).find(({ lease }) => lease?.hash === hashLease(leaseId));
  if (!issue) throw leaseLost("");
  return issue.id;
}

function leaseOn({ view }: TrackerSession, key: string, id: string): Lease {
  return { id, expires_at: view.node(key).lease?.expires_at ?? "" };
}

/** A waiting claim ignores these refusals, because the issue may become free and the pause may end. */
function unlessWorthWaiting(error: unknown): undefined {
  if (error instanceof Refusal && ["issue_not_ready", "issue_claimed", "paused"].includes(error.reason))
    return undefined;
  throw error;
}
