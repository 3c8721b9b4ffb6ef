/** Lets callers share work that has not begun yet. Work that has begun is not shared, as it may miss a later caller's changes. */
export class SharedWork<Result> {
  readonly #waiting = new Map<string, Promise<Result>>();

  /** Joins the waiting work with this key, or else starts `work`, which calls `begin` once it has finished waiting. */
  join(key: string, work: (begin: () => void) => Promise<Result>): Promise<Result> {
    const waiting = this.#waiting.get(key);
    if (waiting) return waiting;
    const begin = (): void => {
      if (this.#waiting.get(key) === result) this.#waiting.delete(key);
    };
    const result = Promise.resolve(begin).then(work).finally(begin);
    this.#waiting.set(key, result);
    return result;
  }
}
