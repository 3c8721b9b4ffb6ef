/** Schemas for the values in forges' responses. A missing or null value is parsed as empty. */
import { z } from "zod";

export const text = z
  .string()
  .nullish()
  .transform((value) => value?.toWellFormed() ?? "");

export const time = text.transform((value) => Date.parse(value) || 0);

/** Forges send null for a deleted account. */
export const login = z
  .object({ login: text })
  .nullish()
  .transform((user) => user?.login ?? "");

/** Parses a value with `shape`, and keeps the unparsed value under `raw`. */
export function withRaw<Value extends object>(shape: z.ZodType<Value>): z.ZodType<Value & { raw: unknown }> {
  return z.unknown().transform((raw) => ({ ...shape.parse(raw), raw }));
}
