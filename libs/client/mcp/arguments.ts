import { type core, z } from "zod";
import { quote, Refusal } from "../../contracts/refusal.js";

export type Arguments<Shape extends z.ZodRawShape> = Partial<z.output<z.ZodObject<Shape>>>;

/**
 * Returns a schema for an object whose keys are all optional. It checks types only. Required fields and allowed values
 * are checked by the services, so that MCP, gRPC and HTTP return the same errors.
 */
export function argumentsOf<Shape extends z.ZodRawShape>(schema: Shape): z.ZodType<Arguments<Shape>> {
  // Some models send null for an argument that they mean to omit. Null is kept where it is valid, as in `metadata`.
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

/** The listed types of an argument that takes any JSON. Arrays work too, but a listed array must declare `items`. */
const ANY_JSON = ["object", "string", "number", "boolean", "null"];

export const text = z.string("a string");
export const texts = z.array(text, "a list of strings");
export const flag = z.boolean("true or false");
export const count = z.number("a number");
export const textOrNumber = z.union([text, count], "a string or a number");
export const textOrTexts = z.union([text, texts], "a string or a list of strings");

/** Validates a tool call's arguments. The error names the first invalid one. */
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
 * Returns the JSON Schema for `tools/list`, in the subset that Anthropic, OpenAI and Google all support: each schema
 * has one `type`, or is an `anyOf` of schemas that do, and each array has `items`.
 */
export function listedSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _dialect, ...listed } = z.toJSONSchema(schema, {
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema._zod.def.type === "unknown") Object.assign(jsonSchema, { type: ANY_JSON });
    },
  });
  // Zod writes a union of primitives as `type: [...]`, which has to become an `anyOf`.
  return JSON.parse(JSON.stringify(listed), (_key, value: { type?: unknown } | null) => {
    if (!Array.isArray(value?.type)) return value;
    const { type, ...rest } = value;
    return { ...rest, anyOf: (type as string[]).map((one) => ({ type: one })) };
  });
}
