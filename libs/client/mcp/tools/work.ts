import { Refusal } from "../../../contracts/refusal.js";
import { count, flag, text, textOrNumber } from "../arguments.js";
import { defineTool } from "../tool.js";
import { workFilter } from "./issue-filter.js";

export const readyWork = defineTool({
  name: "ready_work",
  description:
    "List open, unblocked, unclaimed issues. order: priority (default) or impact (what holds up urgent work first). " +
    "all: true spans every repository.",
  effect: "reads",
  input: { filter: workFilter, order: text, limit: count, page_token: text, all: flag },
  spansRepositories: ({ all }) => all === true,
  rpc({ all, ...request }) {
    if (all && (request.owner || request.name)) {
      throw new Refusal("invalid_argument", "all spans every repository: leave out either it, or owner and name.");
    }
    return { path: "TrackerService/ReadyWork", request };
  },
});

export const claimWork = defineTool({
  name: "claim_work",
  description:
    "Take an issue, so no other agent works on it: id, or else the best ready one matching filter " +
    "(never an epic). Returns issue and lease, both null if nothing is ready; wait (e.g. 30s) waits for work. " +
    "The lease lasts ttl (default 1h); renew it by passing id and lease (lease.id). End with finish_work.",
  effect: "adds",
  input: { id: text, filter: workFilter, ttl: textOrNumber, wait: textOrNumber, lease: text },
  rpc: (request) => ({ path: "TrackerService/ClaimWork", request }),
});

export const finishWork = defineTool({
  name: "finish_work",
  description:
    "Close an issue; or, with release: true, hand it back unfinished. " +
    "Pass lease (lease.id) if you claimed it; force overrides a claim. append_notes: what the next agent needs.",
  effect: "changes",
  input: { id: text, lease: text, reason: text, append_notes: text, release: flag, force: flag },
  required: ["id"],
  rpc: ({ release, ...request }) => ({
    path: release ? "TrackerService/ReleaseIssue" : "TrackerService/CloseIssue",
    request,
  }),
});
