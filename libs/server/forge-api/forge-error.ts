export type ForgeErrorKind =
  "bad_token" | "blocked" | "forbidden" | "missing" | "moved" | "not_applicable" | "rate_limited" | "failed";

/** A failed call to a forge. The message is a clause, and contains neither the token nor the response body. */
export class ForgeError extends Error {
  override readonly name = "ForgeError";
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;

  constructor(
    readonly kind: ForgeErrorKind,
    message: string,
    /** For `rate_limited`: how long to wait before any further call. */
    readonly retryAfterMs = 0,
    options?: ErrorOptions & { status?: number },
  ) {
    super(message, options);
    this.status = options?.status ?? 0;
  }
}

/**
 * Returns a `catch` handler that turns these kinds of error into undefined.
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
