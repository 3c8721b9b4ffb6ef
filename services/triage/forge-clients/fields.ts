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

/** The fields that every issue, comment, review and timeline event has on GitHub and Gitea. */
export const post = { user: login, body: text, html_url: text, created_at: time };

/** Like `z.object`, but the result also holds the unparsed value, under `raw`. */
export function objectWithRaw<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<WithRaw<Shape>> {
  const schema = z.object(shape);
  return z.unknown().transform((raw) => ({ ...schema.parse(raw), raw }));
}

type WithRaw<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>> & { raw: unknown };
