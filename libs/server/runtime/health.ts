interface HealthReport {
  /** The service can answer calls. */
  readonly ready: boolean;
  /** One sentence for each problem that needs an operator. A ready service can have problems too. */
  readonly problems: string[];
}

/** Tracks a service's readiness checks and its current problems. */
export class Health {
  readonly #requirements = new Map<string, () => boolean | Promise<boolean>>();
  readonly #problems = new Map<string, string>();

  /** Adds a readiness check: the service is ready only while `probe` returns true. */
  require(need: string, probe: () => boolean | Promise<boolean>): void {
    this.#requirements.set(need, probe);
  }

  /** Shows a problem in `muster status` until it is resolved. Returns true if it is new, and so worth logging. */
  report(key: string, problem: string): boolean {
    const isNew = this.#problems.get(key) !== problem;
    this.#problems.set(key, problem);
    return isNew;
  }

  has(key: string): boolean {
    return this.#problems.has(key);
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
