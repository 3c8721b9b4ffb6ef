import type { Instruction } from "../../../libs/contracts/index.js";

/** What people have told a job's agent, and how much of it this run has passed on. */
export class Instructions {
  #all: readonly Instruction[];
  #passedOn: number;
  #arrival = new AbortController();

  /** @param given Those from before the run. They are part of the agent's first prompt. */
  constructor(given: readonly Instruction[]) {
    this.#all = given;
    this.#passedOn = given.length;
  }

  get count(): number {
    return this.#all.length;
  }

  get passedOn(): readonly Instruction[] {
    return this.#all.slice(0, this.#passedOn);
  }

  get hasNew(): boolean {
    return this.#all.length > this.#passedOn;
  }

  /** Fires when an instruction arrives. `takeNew` replaces it. */
  get signal(): AbortSignal {
    return this.#arrival.signal;
  }

  /** Takes the job's list from a response, which may be older than one that came before it. */
  update(all: readonly Instruction[] = []): void {
    if (all.length <= this.#all.length) return;
    this.#all = all;
    this.#arrival.abort();
  }

  takeNew(): Instruction[] {
    const fresh = this.#all.slice(this.#passedOn);
    this.#passedOn = this.#all.length;
    this.#arrival = new AbortController();
    return fresh;
  }
}
