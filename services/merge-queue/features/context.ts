import { invalid, within } from "../../../libs/contracts/arguments.js";
import type { EventBody } from "../../../libs/contracts/event-body.js";
import {
  type FleetServiceDefinition,
  type MergeQueueServiceDefinition,
  Role,
  type Run,
  type TrackerServiceDefinition,
} from "../../../libs/contracts/index.js";
import {
  type CallContext,
  type LandingServiceDefinition,
  type LiveRun,
  RepositoryAccess,
} from "../../../libs/contracts/internal.js";
import { Refusal } from "../../../libs/contracts/refusal.js";
import { runIdOf } from "../../../libs/domain/runs/run-id.js";
import type { Bus, BusClient } from "../../../libs/server/bus/bus.js";
import { type Call, type Handlers, systemContext } from "../../../libs/server/bus/call.js";
import type { Session, StreamName } from "../../../libs/server/event-store/session.js";
import { deletePacks } from "../store/packs.js";
import type { QueueStore, QueueView } from "../store/queue-view.js";
import type { QueueTables } from "../store/tables.js";

export interface QueueContext {
  readonly store: QueueStore;
  readonly bus: Bus;
  readonly closing: AbortSignal;
  readonly tracker: BusClient<typeof TrackerServiceDefinition>;
  readonly fleet: BusClient<typeof FleetServiceDefinition>;
  readonly landing: BusClient<typeof LandingServiceDefinition>;
}

type AllHandlers = Handlers<typeof MergeQueueServiceDefinition>;
export type QueueHandlers<Names extends keyof AllHandlers> = Pick<AllHandlers, Names>;

const MAX_BRANCH_LENGTH = 255;

export function readBranch(branch: string): string {
  if (branch.trim() === "") throw invalid("branch", "is empty: name the branch that the change lands on");
  return within("branch", branch, MAX_BRANCH_LENGTH);
}

/** A run's id is a hash of its lease, so a lease that names a running run of this repository is that run's. */
export async function requireLiveRun(
  { landing }: QueueContext,
  lease: string,
  call: Call,
): Promise<LiveRun & { run: Run }> {
  const [live] = (await landing.listLiveRuns({ run_ids: [runIdOf(lease)] }, call)).runs;
  if (live?.run) return { ...live, run: live.run };
  throw new Refusal("lease_lost", "This lease belongs to no run that is running in this repository: land nothing.");
}

/** Appends events by which changes may leave the queue. */
export async function appendDepartures(
  { trx, append }: Session<QueueTables, QueueView>,
  repositoryId: string,
  events: readonly EventBody[],
): Promise<void> {
  await append(...events);
  await deletePacks(trx, repositoryId, events);
}

/** The options for a call to the tracker that Muster makes in its own name. */
export function asMuster(stream: StreamName): { context: CallContext } {
  const repository = RepositoryAccess.fromPartial({ ...stream, role: Role.ROLE_MAINTAIN });
  return { context: { ...systemContext(), repository } };
}
