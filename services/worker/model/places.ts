import { EventEmitter, once } from "node:events";

/** One run's place among those that a worker's agents have. A run may give it up and take it again. */
export interface Place {
  /** Waits until the worker and the run's route have room. It does nothing if the run has its place. */
  take(signal: AbortSignal): Promise<void>;
  release(): void;
}

/** Counts a worker's running agents, overall and for each route. */
export class Places {
  /** The route of each run that has a place, and of each that waits for one. */
  readonly #taken = new Map<Place, number | undefined>();
  readonly #waiting = new Map<Place, number | undefined>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  /** @param routeCaps The cap of each route, if it has one. */
  constructor(
    private readonly cap: number,
    private readonly routeCaps: readonly (number | undefined)[],
  ) {}

  /** Returns a place that is not taken yet. */
  placeFor(route: number | undefined): Place {
    const place: Place = {
      take: async (signal) => {
        if (this.#taken.has(place)) return;
        this.#waiting.set(place, route);
        try {
          while (!this.#hasRoom([...this.#taken.values()], route)) await once(this.#changes, "change", { signal });
          this.#taken.set(place, route);
        } finally {
          this.#waiting.delete(place);
          this.#changes.emit("change");
        }
      },
      release: () => {
        if (this.#taken.delete(place)) this.#changes.emit("change");
      },
    };
    return place;
  }

  /** Waits until the worker can take new work, or the signal fires. Runs that wait for a place come first. */
  async waitForRoom(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !this.#hasRoom(this.#wanted(), undefined))
      await once(this.#changes, "change", { signal }).catch(() => {});
  }

  /** Says for each route whether it has no room for new work. */
  fullRoutes(): boolean[] {
    return this.routeCaps.map((_, route) => !this.#hasRoom(this.#wanted(), route));
  }

  #wanted(): (number | undefined)[] {
    return [...this.#taken.values(), ...this.#waiting.values()];
  }

  #hasRoom(used: readonly (number | undefined)[], route: number | undefined): boolean {
    const routeCap = (route === undefined ? undefined : this.routeCaps[route]) ?? this.cap;
    return used.length < this.cap && used.filter((other) => other === route).length < routeCap;
  }
}
