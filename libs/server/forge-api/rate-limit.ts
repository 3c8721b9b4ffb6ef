/** The time during which a rate limit forbids all calls. Everything that uses one token shares it. */
export interface Pause {
  /** Returns 0 or less if calls are allowed. */
  remainingMs(): Promise<number>;
  extendTo(ms: number): Promise<void>;
}

const MAX_PAUSE_MS = 3_600_000;

/** Whether GitHub says that a response used up the last call. */
export function isExhausted(headers: Headers): boolean {
  return headers.get("x-ratelimit-remaining") === "0";
}

/** Returns how long a response's headers ask to wait, if they say. */
export function askedPauseMs(headers: Headers): number | undefined {
  const retryAfter = headers.get("retry-after") ?? "";
  const asked = [
    /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now(),
    isExhausted(headers) ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 0,
    // Linear gives its reset times in milliseconds.
    ...["requests", "complexity"].map((budget) =>
      headers.get(`x-ratelimit-${budget}-remaining`) === "0"
        ? Number(headers.get(`x-ratelimit-${budget}-reset`)) - Date.now()
        : 0,
    ),
  ].find((ms) => ms > 0);
  return asked && Math.min(asked, MAX_PAUSE_MS);
}
