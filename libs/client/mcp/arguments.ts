import { type core, z } from "zod";
import { quote, Refusal } from "../../contracts/refusal.js";

export type Arguments<Shape extends z.ZodRawShape> = Partial<z.output<z.ZodObject<Shape>>>;

/**
 * An object of known keys, each of which may be left out. Shapes check types only: what must be given, and which
 * values are allowed, are the services' rules, so that every surface refuses in the same words.
 */
export function argumentsOf<Shape extends z.ZodRawShape>(schema: Shape): z.ZodType<Arguments<Shape>> {
  // Some models send null for what they mean to leave out. It stays where null is a value, as in `metadata`.
  const isLeftOut = ([key, value]: [string, unknown]): boolean =>
    value === null && Object.hasOwn(schema, key) && !z.safeParse(schema[key] as core.$ZodType, null).success;
  const object = z.strictObject(schema, {
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(schema).join(", ") : undefined),
  });
  return z.preprocess(
    (given) =>
      typeof given === "object" && given !== null && !Array.isArray(given)
        ? Object.fromEntries(Object.entries(given).filter((entry) => !isLeftOut(entry)))
        : given,
    object.partial(),
  ) as z.ZodType<Arguments<Shape>>;
}

/** What an argument that takes any JSON is listed with. An array is taken too, but cannot be listed without its `items`. */
const ANY_JSON = ["object", "string", "number", "boolean", "null"];

export const text = z.string("a string");
export const texts = z.array(text, "a list of strings");
export const flag = z.boolean("true or false");
export const count = z.number("a number");
export const textOrNumber = z.union([text, count], "a string or a number");
export const textOrTexts = z.union([text, texts], "a string or a list of strings");

/** Checks a call's arguments, and refuses the first fault by its name. */
export function readArguments<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const result = schema.safeParse(given, { error: () => "an object" });
  if (result.success) return result.data;
  const issue = result.error.issues[0] as core.$ZodIssue;
  if (issue.code === "unrecognized_keys") {
    const field = z.core.toDotPath([...issue.path, issue.keys[0] ?? ""]);
    throw new Refusal("invalid_argument", `${quote(field)} is not an argument: choose from ${issue.message}.`, {
      field,
    });
  }
  const field = z.core.toDotPath(issue.path);
  throw new Refusal("invalid_argument", `${field} must be ${issue.message}.`, { field });
}

/**
 * The JSON Schema to list, in the subset that Anthropic, OpenAI and Google all document: each schema has one `type`,
 * or is an `anyOf` of schemas that do, and each array has `items`.
 */
export function listedSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...listed } = z.toJSONSchema(schema, {
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema._zod.def.type === "unknown") Object.assign(jsonSchema, { type: ANY_JSON });
    },
  });
  // Zod writes a choice of plain types as a list.
  return JSON.parse(JSON.stringify(listed), (_key, value: { type?: unknown } | null) => {
    if (!Array.isArray(value?.type)) return value;
    const { type, ...rest } = value;
    return { ...rest, anyOf: (type as string[]).map((one) => ({ type: one })) };
  });
}
