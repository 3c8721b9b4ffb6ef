import * as z from "zod";

/** A token count. A missing or invalid count becomes 0, so that the answer is still used. */
export const tokens = z.number().catch(0);

/** A text that is empty if it is missing or invalid. */
export const text = z.string().catch("");

/** Makes a value undefined if it is missing or invalid. */
export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.optional().catch(undefined);
}

/** Parses JSON, and returns undefined if it is invalid or does not match the schema. */
export function readJson<Value>(json: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.safeParse(JSON.parse(json.trim())).data;
  } catch {
    return undefined;
  }
}
