/** Zod schemas that the sections of the configuration files share. */
import * as z from "zod";
import { readDuration } from "../../contracts/duration.js";

const NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;

/** A map of named entries. A YAML key with no value counts as an empty map. */
export function namedSection<Entry>(entry: z.ZodType<Entry>): z.ZodType<Record<string, Entry>> {
  const error = ({ code }: { code: string }): string =>
    code === "invalid_key"
      ? "name it with up to 64 letters, digits, dots, dashes or underscores"
      : "write each entry under a name of its own";
  return z
    .record(z.string().regex(NAME), entry, { error })
    .nullish()
    .transform((entries) => entries ?? {});
}

const VARIABLE = "give the name of an environment variable, in capitals, and not its value";

/** Allows capitals only, so that a token pasted here by mistake is rejected, and never appears in a message. */
export const variableName = z.string(VARIABLE).regex(/^[A-Z_][A-Z0-9_]*$/, VARIABLE);

export function isHttpUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && username === "" && password === "";
}

const ADDRESS = "give an address like https://host/path, with no user or password in it";

export const httpUrl = z.string(ADDRESS).refine(isHttpUrl, ADDRESS);

export const accountName = z.string("give the name of a Muster account").min(1, "give the name of a Muster account");

export const DAY_MS = 24 * 3600_000;

/** A duration such as `60s`, parsed to milliseconds. `hint` is the error for one that is invalid or out of range. */
export function duration(
  hint: string,
  minMs: number,
  maxMs = Number.POSITIVE_INFINITY,
): z.ZodType<number, string | number> {
  return z
    .union([z.string(), z.number()], hint)
    .transform((written) => readDuration(String(written)) ?? -1)
    .refine((ms) => ms >= minMs && ms <= maxMs, hint);
}

export const interval = duration("give a duration of 100ms or more, such as 60s or 5m", 100);
