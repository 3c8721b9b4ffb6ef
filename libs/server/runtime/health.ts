export interface HealthReport {
  /** The service can answer calls. */
  readonly ready: boolean;
  /** What needs an operator, a sentence each. A ready service can have problems too. */
  readonly problems: string[];
}

/** What a service needs in order to work, and what is going wrong in it. */
export class Health {
  readonly #requirements = new Map<string, () => boolean | Promise<boolean>>();
  readonly #problems = new Map<string, string>();

  /** The service is ready only while `probe` gives true. */
  require(need: string, probe: () => boolean | Promise<boolean>): void {
    this.#requirements.set(need, probe);
  }

  /** Shows a problem in `muster status` until it is resolved. Gives true if it is new, and so worth logging. */
  report(key: string, problem: string): boolean {
    const isNew = this.#problems.get(key) !== problem;
    this.#problems.set(key, problem);
    return isNew;
  }

  resolve(key: string): void {
    this.#problems.delete(key);
  }

  async check(): Promise<HealthReport> {
    const unmet: string[] = [];
    for (const [need, probe] of this.#requirements) {
      const met = await (async () => probe())().catch(() => false);
      if (!met) unmet.push(`Not ready: it needs ${need}.`);
    }
    return { ready: unmet.length === 0, problems: [...unmet, ...this.#problems.values()] };
  }
}
