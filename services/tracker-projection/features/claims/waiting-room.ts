import { setTimeout as delay } from "node:timers/promises";

/** Callers of one kind ask for the same work: if one finds none, so would the others. */
export interface Waiter {
  readonly kind: string;
  /** The agent's label. It sets a caller apart only while a ready issue is assigned to it. */
  readonly agent: string;
}

/** Tells the room whether the next waiter of the same kind should try too. */
export type Report = (mayBeMore: boolean) => void;

interface Sleeper extends Waiter {
  wake(report?: Report): void;
}

/** The pause after a round, during which events collect. It is longer after a slow round. */
const [MIN_PAUSE_MS, MAX_PAUSE_MS] = [50, 250];

/** Holds the callers that wait for work in one repository, and wakes only as many of them as find some. */
export class WaitingRoom {
  /** Rises whenever there may be new work. */
  version = 0;
  readonly #sleepers = new Set<Sleeper>();
  #needsRound = false;
  #isRunning = false;

  /** @param withAssignedWork Returns those of the agents to which a ready issue is assigned. */
  constructor(private readonly withAssignedWork: (agents: string[]) => Promise<readonly string[]>) {}

  /** Call this when there may be new work. */
  notify(): void {
    this.version += 1;
    void this.#runRounds();
  }

  /**
   * Resolves at the waiter's turn, with a function that it must call after its attempt, or without one once `signal` is
   * aborted.
   *
   * @param seen The version from before the waiter's last attempt.
   */
  sleep(waiter: Waiter, seen: number, signal: AbortSignal): Promise<Report | undefined> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(undefined);
      const leave = (): void => sleeper.wake();
      const sleeper: Sleeper = {
        ...waiter,
        wake: (report) => {
          this.#sleepers.delete(sleeper);
          signal.removeEventListener("abort", leave);
          resolve(report);
        },
      };
      signal.addEventListener("abort", leave);
      this.#sleepers.add(sleeper);
      if (seen !== this.version) void this.#runRounds();
    });
  }

  async #runRounds(): Promise<void> {
    this.#needsRound = true;
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.#needsRound && this.#sleepers.size > 0) {
      this.#needsRound = false;
      const startedAt = performance.now();
      await Promise.all((await this.#queues()).map((queue) => this.#wakeInTurn(queue)));
      const pauseMs = Math.min(MIN_PAUSE_MS + 4 * (performance.now() - startedAt), MAX_PAUSE_MS);
      await delay(pauseMs, undefined, { ref: false });
    }
    this.#isRunning = false;
  }

  /** Groups the sleepers that would get the same answer. */
  async #queues(): Promise<Sleeper[][]> {
    const sleepers = [...this.#sleepers];
    const agents = [...new Set(sleepers.map(({ agent }) => agent))];
    // If the query fails, every agent tries for itself, and its caller gets the error.
    const apart = new Set(agents.length > 1 ? await this.withAssignedWork(agents).catch(() => agents) : []);
    const queues = new Map<string, Sleeper[]>();
    for (const sleeper of sleepers) {
      const key = apart.has(sleeper.agent) ? `${sleeper.kind} ${sleeper.agent}` : sleeper.kind;
      const queue = queues.get(key) ?? [];
      queues.set(key, queue);
      queue.push(sleeper);
    }
    return [...queues.values()];
  }

  /** Wakes one sleeper, and then twice as many each time, until one finds no work. */
  async #wakeInTurn(queue: Sleeper[]): Promise<void> {
    for (let count = 1; queue.length > 0; count *= 2) {
      const present = queue.splice(0, count).filter((sleeper) => this.#sleepers.has(sleeper));
      const reports = await Promise.all(present.map((sleeper) => new Promise<boolean>(sleeper.wake)));
      if (reports.includes(false)) return;
    }
  }
}
