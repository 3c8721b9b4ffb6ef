import type { core } from "zod";
import { code } from "./markdown.js";

export type Schema = core.JSONSchema.JSONSchema;

/** `items`, `additionalProperties` and each property may also be a boolean, which has nothing to document. */
export function asSchema(value: unknown): Schema {
  return typeof value === "object" && value !== null ? (value as Schema) : {};
}

/** Returns the alternatives of a union. Null is dropped, because it only means that the value is omitted. */
export function alternatives(schema: Schema): Schema[] {
  return (schema.oneOf ?? schema.anyOf)?.flatMap(alternatives) ?? (schema.type === "null" ? [] : [schema]);
}

export function propertiesOf(schema: Schema): [string, Schema][] {
  return Object.entries(schema.properties ?? {}).map(([name, property]) => [name, asSchema(property)]);
}

export function allowedValues(schema: Schema): string[] {
  return (schema.enum ?? (schema.const === undefined ? [] : [schema.const])).map(String);
}

/** Such as "string or list of strings". */
export function typeName(schema: Schema): string {
  const names = alternatives(schema).flatMap((shape) => {
    if (allowedValues(shape).length > 0) return allowedValues(shape).map(code).join(", ");
    return [shape.type ?? "any"].flat().map((type) => {
      if (type === "array") return `list of ${typeName(asSchema(shape.items)).replace(/(?<=\w)(?= or |$)/g, "s")}`;
      return type === "object" && !shape.properties ? "map" : type;
    });
  });
  return [...new Set(names)].join(" or ");
}
