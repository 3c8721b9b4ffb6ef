import * as z from "zod";

/** A count of tokens. A missing or odd one is no reason to lose an answer. */
export const tokens = z.number().catch(0);

/** A text that is empty if it is missing or invalid. */
export const text = z.string().catch("");

/** Makes a value undefined if it is missing or invalid. */
export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.optional().catch(undefined);
}

/** Undefined if the text is not JSON of this schema. */
export function readJson<Value>(json: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.safeParse(JSON.parse(json.trim())).data;
  } catch {
    return undefined;
  }
}
