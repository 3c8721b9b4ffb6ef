/** Bounds the memory that plans take in each of PostgreSQL's backends. Further statements are planned each time. */
const MAX_PREPARED_STATEMENTS = 400;

/** The names under which a pool's connections prepare statements. */
export class StatementNames {
  readonly #names = new Map<string, string>();
  #count = 0;

  nameOf(text: string): string | undefined {
    if (!this.#names.has(text) && this.#names.size < MAX_PREPARED_STATEMENTS)
      this.#names.set(text, `s${this.#count++}`);
    return this.#names.get(text);
  }

  /** Gives every statement a new name, so that each connection prepares it again. */
  renew(): void {
    this.#names.clear();
  }
}
