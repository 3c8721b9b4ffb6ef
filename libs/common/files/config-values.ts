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

const INTERVAL = "give a duration of 100ms or more, such as 60s or 5m";

/** A duration such as `60s`, parsed to milliseconds. */
export const interval = z
  .union([z.string(), z.number()], INTERVAL)
  .transform((given) => readDuration(String(given)) ?? 0)
  .refine((ms) => ms >= 100, INTERVAL);
