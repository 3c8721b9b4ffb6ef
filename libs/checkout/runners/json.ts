import * as z from "zod";

/** A count of tokens. A missing or odd one is no reason to lose an answer. */
export const tokens = z.number().catch(0);

/** Undefined if the text is not JSON of this schema. */
export function readJson<Value>(text: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.safeParse(JSON.parse(text.trim())).data;
  } catch {
    return undefined;
  }
}
