import { setTimeout as delay } from "node:timers/promises";
import { sql } from "kysely";
import type { Call } from "../../../../libs/server/bus/call.js";
import { unavailable } from "../../../../libs/server/bus/caller.js";
import { eventSubject } from "../../../../libs/server/bus/subjects.js";
import type { ServiceContext } from "../../../../libs/server/runtime/service.js";
import type { TrackerDatabase } from "../../store/tables.js";
import { type Report, WaitingRoom } from "./waiting-room.js";

/** Messages are lost while NATS is down, and some limits end without an event, so waiters also try this often. */
const RECHECK_MS = 5_000;
const FLUSH_MS = 1_000;

/** The frequent events that cannot make work available. */
const IGNORED_EVENTS = /\.(LeaseRenewed|RunRenewed|RunReported|CommentAdded)$/;

interface OpenRoom {
  readonly room: WaitingRoom;
  /** Resolves once NATS knows of the subscriptions. */
  readonly subscribed: Promise<unknown>;
  members: number;
  close(): void;
}

interface Wait {
  readonly waitMs: number;
  /** The services whose events can bring work. */
  readonly services: readonly string[];
  /** Everything in the request that decides which work the caller can get. */
  readonly wants: unknown;
}

/** Lets calls wait for work. An event costs one attempt for each kind of request, however many calls make it. */
export class WorkWaiter {
  readonly #rooms = new Map<string, OpenRoom>();

  constructor(
    private readonly service: ServiceContext,
    private readonly db: TrackerDatabase,
  ) {}

  /**
   * Repeats `attempt` whenever it may succeed, until it returns a value or `waitMs` has passed.
   *
   * @param attempt Its argument is true for the last attempt.
   */
  async wait<Work>(
    call: Call,
    { waitMs, services, wants }: Wait,
    attempt: (last: boolean) => Promise<Work | undefined>,
  ): Promise<Work | undefined> {
    if (waitMs === 0) return attempt(true);
    const { closing, name } = this.service;
    const { account, run_id, label: agent } = call.actor;
    const waiter = { kind: JSON.stringify([account, run_id, call.repository.role, wants]), agent };
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const timer = setTimeout(end, Math.min(waitMs, 2 ** 31 - 1));
    for (const signal of [call.signal, closing]) signal.addEventListener("abort", end);
    const open = this.#enter(call.repository.id, services);
    let report: Report | undefined;
    try {
      await open.subscribed;
      while (!call.signal.aborted && !closing.aborted) {
        if (ended.signal.aborted) return await attempt(true);
        const seen = open.room.version;
        const work = await attempt(false);
        if (work !== undefined) return work;
        report?.(false);
        report = await open.room.sleep(waiter, seen, ended.signal);
      }
    } finally {
      report?.(true);
      clearTimeout(timer);
      for (const signal of [call.signal, closing]) signal.removeEventListener("abort", end);
      if (--open.members === 0) open.close();
    }
    // An empty result would wrongly mean "no work". After this error, the caller retries on another replica.
    if (closing.aborted) throw unavailable(name, "is shutting down");
    return undefined;
  }

  #enter(repositoryId: string, services: readonly string[]): OpenRoom {
    const key = [repositoryId, ...services].join(" ");
    const open = this.#rooms.get(key) ?? this.#open(key, repositoryId, services);
    this.#rooms.set(key, open);
    open.members += 1;
    return open;
  }

  #open(key: string, repositoryId: string, services: readonly string[]): OpenRoom {
    const { connection } = this.service.bus;
    const room = new WaitingRoom(async (agents) => {
      const { rows } = await sql<{ assignee: string }>`
        select distinct assignee from issues
        where repository_id = ${repositoryId} and assignee = any(${agents}) and live and assignee <> '' and ready`.execute(
        this.db,
      );
      return rows.map(({ assignee }) => assignee);
    });
    const subscriptions = services.map((service) =>
      connection.subscribe(eventSubject(service, repositoryId, "*"), {
        callback: (error, message) => void (error || IGNORED_EVENTS.test(message.subject) || room.notify()),
      }),
    );
    const timer = setInterval(() => room.notify(), RECHECK_MS);
    const close = (): void => {
      this.#rooms.delete(key);
      clearInterval(timer);
      for (const subscription of subscriptions) subscription.unsubscribe();
    };
    // While NATS is down, the flush does not end.
    const subscribed = Promise.race([connection.flush().catch(() => {}), delay(FLUSH_MS, undefined, { ref: false })]);
    return { room, subscribed, members: 0, close };
  }
}
