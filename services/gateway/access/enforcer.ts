import { sql } from "kysely";
import { Role } from "../../../libs/contracts/index.js";
import {
  AccessChangeServiceDefinition,
  LogServiceDefinition,
  RepositoryAccess,
} from "../../../libs/contracts/internal.js";
import { hasEvents } from "../../../libs/domain/services/optional-services.js";
import type { BusClient } from "../../../libs/server/bus/bus.js";
import { systemContext } from "../../../libs/server/bus/call.js";
import type { CallOptions } from "../../../libs/server/bus/caller.js";
import { unlessUnavailable } from "../../../libs/server/event-store/follower.js";
import type { ServiceContext } from "../../../libs/server/runtime/service.js";
import { findRepositoryById } from "./lookups.js";
import { roleNamed } from "./roles.js";
import type { AccessDatabase, RepositoryRow } from "./tables.js";

const TRACKER = "tracker-projection";
const POLL_MS = 2_000;
/** A busy or stopped service delays a caller by no more than this. The next poll tries again. */
const CALL_TIMEOUT_MS = 3_000;

/**
 * Makes the other services agree with the gateway: they learn of renamed, archived and deleted repositories, and the
 * tracker ends every claim and run whose account may no longer write.
 *
 * It compares present states instead of following events. That also catches a claim which was on its way while its
 * account was being disabled, and makes it safe for any replica to run at any time.
 */
export class Enforcer {
  readonly #tracker: BusClient<typeof AccessChangeServiceDefinition> | undefined;
  /** The position for which each step of an announcement has succeeded, so that only a service that is down is asked again. */
  readonly #done = new Map<string, number>();

  constructor(
    private readonly context: ServiceContext,
    private readonly db: AccessDatabase,
  ) {
    const { bus, peers } = context;
    this.#tracker = peers.includes(TRACKER) ? bus.client(TRACKER, AccessChangeServiceDefinition) : undefined;
  }

  start(): void {
    this.context.every(POLL_MS, "enforce changes of access", () => this.#runOnce().catch(unlessUnavailable));
  }

  /** Lets a caller see the effect of a change. It never fails: the change is stored, and the poll reports a problem. */
  readonly enforce = (): Promise<void> => this.#runOnce().catch(() => {});

  async #runOnce(): Promise<void> {
    const changed = await this.db.selectFrom("changed_repositories").select(["id", "position"]).execute();
    await settleAll([this.#endClaims(), ...changed.map(({ id, position }) => this.#announce(id, position))]);
  }

  async #endClaims(): Promise<void> {
    const tracker = this.#tracker;
    if (!tracker) return;
    const { holders } = await tracker.listClaimHolders({}, this.#options());
    if (holders.length === 0) return;
    const [ids, names] = [holders.map(({ repository_id }) => repository_id), holders.map(({ account }) => account)];
    const { rows } = await sql<Holder>`
      select repositories.id, full_name, archived, accounts.name as account, admin, disabled_at, role
      from unnest(${ids}::text[], ${names}::text[]) as holders (repository_id, account)
      join repositories on repositories.id = holders.repository_id
      join accounts on accounts.name = holders.account
      left join members on members.repository_id = repositories.id and members.name_key = accounts.name_key`.execute(
      this.db,
    );
    await settleAll(
      rows.flatMap((holder) => {
        const reason = reasonToEndClaims(holder);
        return reason ? tracker.endClaims({ account: holder.account, reason }, this.#options(holder)) : [];
      }),
    );
  }

  async #announce(id: string, position: number): Promise<void> {
    const { bus, peers } = this.context;
    // The row is read after the position, so it is at least as new. A later change is announced by itself.
    const repository = await findRepositoryById(this.db, id);
    if (!repository) return;
    const { full_name, former_names, archived, deleted } = repository;
    const update = { stream_id: id, version: position, repository: full_name, former_names, archived };
    const once = async (step: string, perform: () => Promise<boolean>): Promise<boolean> => {
      const key = `${id} ${step}`;
      if (this.#done.get(key) !== position && (await perform().catch(unlessUnavailable))) this.#done.set(key, position);
      return this.#done.get(key) === position;
    };
    const tell = (name: string): Promise<boolean> =>
      once(name, () => bus.client(name, LogServiceDefinition).updateStream(update, this.#options()).then(Boolean));
    const clear = async (): Promise<boolean> =>
      !deleted || !this.#tracker || (await this.#tracker.clearRepository({}, this.#options(repository))).done;
    const steps = [...peers.filter(hasEvents).map(tell), once("clear", clear)];
    if ((await Promise.all(steps)).includes(false)) return;
    await this.db.deleteFrom("changed_repositories").where("id", "=", id).where("position", "=", position).execute();
  }

  #options(named?: Pick<RepositoryRow, "id" | "full_name">): CallOptions {
    const repository = named && RepositoryAccess.fromPartial({ id: named.id, full_name: named.full_name });
    return { context: { ...systemContext(), repository, timeout_ms: CALL_TIMEOUT_MS }, signal: this.context.closing };
  }
}

/** An account with a claim or a run in a repository. `role` is null if the account is not a member. */
type Holder = Pick<RepositoryRow, "id" | "full_name" | "archived"> &
  Readonly<{ account: string; admin: boolean; disabled_at: string; role: string | null }>;

function reasonToEndClaims({ account, admin, disabled_at, role, archived }: Holder): string | undefined {
  if (disabled_at !== "") return `The account ${account} was disabled.`;
  if (archived) return "The repository was archived.";
  if (!admin && roleNamed(role ?? "") < Role.ROLE_WRITE) return `The account ${account} may no longer write here.`;
  return undefined;
}

/** Waits for every step, and then throws the first error. A service that is down shows in `muster status` by itself. */
async function settleAll(steps: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(steps))
    if (result.status === "rejected") unlessUnavailable(result.reason);
}
