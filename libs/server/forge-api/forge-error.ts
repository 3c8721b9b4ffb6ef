export type ForgeErrorKind =
  "bad_token" | "blocked" | "forbidden" | "missing" | "not_applicable" | "rate_limited" | "failed";

/** A call to a forge that did not work. Its message is a clause, and holds nothing of the token or the answer's body. */
export class ForgeError extends Error {
  override readonly name = "ForgeError";
  /** Of the answer. 0 when there was none. */
  readonly status: number;

  constructor(
    readonly kind: ForgeErrorKind,
    message: string,
    /** For `rate_limited`: how long to make no call at all. */
    readonly retryAfterMs = 0,
    options?: ErrorOptions & { status?: number },
  ) {
    super(message, options);
    this.status = options?.status ?? 0;
  }
}

/**
 * Turns some faults into undefined.
 *
 * @example
 * const issue = await http.get(path, shape).catch(unless("missing"));
 */
export function unless(...kinds: ForgeErrorKind[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ForgeError && kinds.includes(error.kind)) return undefined;
    throw error;
  };
}
