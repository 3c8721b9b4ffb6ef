/** Covers a change whose event was lost. With `AccessControl`'s rechecks, a revocation takes effect within 5 s. */
const MAX_AGE_MS = 3_000;

/** A short-lived cache of tokens, roles and repositories. Concurrent misses share one query. */
export class AccessCache {
  readonly #entries = new Map<string, Promise<unknown>>();
  #clearedAt = performance.now();

  /** Running queries are dropped from the cache too, because they may have read the old state. */
  clear(): void {
    this.#entries.clear();
    this.#clearedAt = performance.now();
  }

  get<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    if (performance.now() - this.#clearedAt > MAX_AGE_MS) this.clear();
    const cached = this.#entries.get(key);
    if (cached) return cached as Promise<Value>;
    const loading = load();
    this.#entries.set(key, loading);
    loading.catch(() => this.#entries.delete(key));
    return loading;
  }
}
