import { quote, Refusal } from "./refusal.js";

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1e3, m: 60e3, h: 3600e3, d: 86400e3, w: 604800e3 };
const TERM = /(\d+(?:\.\d+)?)(ms|[smhdw])/gy;
const MAX_DURATION_MS = 100 * 365 * 86400e3;

/** Parses `90s`, `1h30m` or a bare number of seconds to milliseconds. Returns undefined for anything else. */
export function readDuration(text: string): number | undefined {
  const normalized = text.replace(/\s+/g, "").toLowerCase();
  const withUnits = /^\d+(\.\d+)?$/.test(normalized) ? `${normalized}s` : normalized;
  let [total, consumed] = [0, 0];
  for (const [term, amount, unit = ""] of withUnits.matchAll(TERM)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    consumed += term.length;
  }
  return consumed > 0 && consumed === withUnits.length && total <= MAX_DURATION_MS ? Math.ceil(total) : undefined;
}

/** Parses a request's duration field to milliseconds. Returns undefined if it is empty, and throws if invalid. */
export function durationArgument(field: string, text: string): number | undefined {
  if (text.trim() === "") return undefined;
  const ms = readDuration(text);
  if (ms === undefined) {
    const message = `${field} is ${quote(text)}, which is not a duration: write it like 90s, 15m, 2h or 7d.`;
    throw new Refusal("invalid_argument", message, { field });
  }
  return ms;
}
