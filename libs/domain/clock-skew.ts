/** Clocks may differ by this much before one of them counts as wrong. */
export const MAX_CLOCK_SKEW_MS = 60_000;
