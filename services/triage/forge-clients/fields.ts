/** Shapes of the values in forges' answers. Each reads what is missing or null as empty. */
import { z } from "zod";

export const text = z
  .string()
  .nullish()
  .transform((value) => value?.toWellFormed() ?? "");

export const time = text.transform((value) => Date.parse(value) || 0);

/** A deleted account is null. */
export const login = z
  .object({ login: text })
  .nullish()
  .transform((user) => user?.login ?? "");

/** Reads a value by `shape`, and keeps it as it was sent under `raw`. */
export function withRaw<Value extends object>(shape: z.ZodType<Value>): z.ZodType<Value & { raw: unknown }> {
  return z.unknown().transform((raw) => ({ ...shape.parse(raw), raw }));
}
