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
import { decideClaim, decideRelease } from "../../model/claims/decide.js";
import { fleetOf, requireUnpaused } from "../../model/fleet/limits.js";
import { hashLease, leaseLost, readTtl, renewalBy, USUAL_TTL_MS } from "../../model/issues/lease.js";
import { presentIssue } from "../../model/issues/messages.js";
import { reasonsNotReady } from "../../model/readiness/reasons.js";
import { unlessOwned } from "../../model/sources/ownership.js";
import type { TrackerSession, TrackerStore } from "../../store/tracker-view.js";
import { Names } from "../edges/names.js";
import type { TrackerHandlers } from "../handlers.js";
import { aboutIssue, actingOf, issueToChange } from "../issues/commands.js";
import { readFilter } from "../reading/filter.js";
import { bestToClaim, claimedIssues, FOR_BEST } from "./queries.js";
import { waitForWork } from "./wait-for-work.js";

const NO_WORK: ClaimWorkResponse = { issue: undefined, lease: undefined };

export function claimHandlers(
  store: TrackerStore,
  context: ServiceContext,
): TrackerHandlers<"claimWork" | "renewLease" | "releaseIssue"> {
  return {
    async claimWork(request, call) {
      if (request.lease) {
        return store.command(call, ClaimWorkResponse, async (session) => {
          const { id, lease } = await renew(session, request);
          return { issue: await presentIssue(session.view, id), lease };
        });
      }
      const waitMs = durationArgument("wait", request.wait) ?? 0;
      const options = request.id.trim() ? aboutIssue(request.id) : FOR_BEST;
      const attempt = (): Promise<ClaimWorkResponse | undefined> =>
        store.command(call, ClaimWorkResponse, (session) => claim(session, call, request), options);
      const claimed = await waitForWork(context, call, { waitMs, services: [context.name] }, (last) =>
        last ? attempt() : attempt().catch(unlessWorthWaiting),
      );
      return claimed ?? NO_WORK;
    },

    renewLease: (request, call) =>
      store.command(call, RenewLeaseResponse, (session) => renew(session, request), aboutIssue(request.id)),

    releaseIssue: (request, call) =>
      store.command(call, ReleaseIssueResponse, async (session) => {
        const issue = await issueToChange(session, request.id);
        const events = decideRelease(issue, await session.view.textsOf(issue), request, await actingOf(session, call));
        await session.append(...unlessOwned(issue, events));
        return { issue: await presentIssue(session.view, issue.id) };
      }),
  };
}

/** Gives undefined if no issue was named and none is ready. */
async function claim(
  session: TrackerSession,
  call: Call,
  request: ClaimWorkRequest,
): Promise<ClaimWorkResponse | undefined> {
  const { view } = session;
  const [ttlMs, filter] = [readTtl(request.ttl) ?? USUAL_TTL_MS, readFilter(request.filter)];
  const acting = await actingOf(session, call);
  requireUnpaused(fleetOf(await view.repository()));
  const issue = request.id.trim() ? await issueToChange(session, request.id) : await bestToClaim(view, filter, acting);
  if (!issue) return undefined;

  const dependencies = issue.ready ? [] : await view.neighboursOf(issue, "out");
  const names = await Names.around(view, call, dependencies);
  const reasons = issue.ready ? [] : reasonsNotReady(issue, dependencies, (node) => names.name(node));
  const leaseId = randomUUID();
  await session.append(decideClaim(issue, { leaseId, ttlMs, reasonsNotReady: reasons }, acting));
  return { issue: await presentIssue(view, issue.id), lease: leaseOn(session, issue.key, leaseId) };
}

async function renew(
  session: TrackerSession,
  request: { id: string; lease: string; ttl: string },
): Promise<RenewLeaseResponse> {
  const { lease } = request;
  if (lease.trim() === "") {
    throw new Refusal("invalid_argument", "No lease is given: pass the one that the claim returned.", {
      field: "lease",
    });
  }
  const issue = await issueToChange(session, request.id.trim() || (await issueUnder(session, lease)));
  await session.append(...renewalBy(issue, { lease, force: false }, session.now, readTtl(request.ttl)));
  return { id: issue.id, lease: leaseOn(session, issue.key, lease) };
}

async function issueUnder({ view }: TrackerSession, leaseId: string): Promise<string> {
  const issue = (await claimedIssues(view)).find(({ lease }) => lease?.hash === hashLease(leaseId));
  if (!issue) throw leaseLost("");
  return issue.id;
}

function leaseOn({ view }: TrackerSession, key: string, id: string): Lease {
  return { id, expires_at: view.node(key).lease?.expires_at ?? "" };
}

/** A named issue that is blocked or held may yet become free, and a pause may be lifted. */
function unlessWorthWaiting(error: unknown): undefined {
  if (error instanceof Refusal && ["issue_not_ready", "issue_claimed", "paused"].includes(error.reason))
    return undefined;
  throw error;
}
