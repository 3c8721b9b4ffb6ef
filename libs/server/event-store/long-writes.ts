import pLimit from "p-limit";

/** Less than half of the connection pool, so that the rest is always there for short commands and reads. */
export const MAX_LONG_WRITES = 4;

/** Admits the writes that keep a connection for long, such as imports: a few at once, and only one for each stream. */
export class LongWrites {
  readonly #limit = pLimit(MAX_LONG_WRITES);
  /** Settles when a stream's newest long write has ended. */
  readonly #ends = new Map<string, Promise<unknown>>();

  run<Result>(streamId: string, write: () => Promise<Result>): Promise<Result> {
    const result = (this.#ends.get(streamId) ?? Promise.resolve()).then(() => this.#limit(write));
    const ignore = (): void => {};
    this.#ends.set(streamId, result.then(ignore, ignore));
    return result;
  }
}
