import type { Tool as Listing, ToolAnnotations } from "@modelcontextprotocol/server";
import type { z } from "zod";
import type { MethodName } from "../json-methods.js";
import type { RepositoryName } from "../repository.js";
import { type Arguments, argumentsOf, listedSchema, readArguments, text, textOrNumber } from "./arguments.js";
import type { JsonObject } from "./invoke.js";

export interface Rpc {
  readonly path: MethodName;
  readonly request: JsonObject;
}

/** A tool only translates: its arguments become one RPC, whose answer is the tool's. */
export interface Tool {
  readonly listing: Listing;
  toRpc(given: unknown, defaultRepository: RepositoryName | undefined): Rpc;
}

/** `changes` can overwrite, close or remove what is there, and `adds` cannot. */
type Effect = "reads" | "adds" | "changes";

const HINTS: Readonly<Record<Effect, ToolAnnotations>> = {
  reads: { readOnlyHint: true },
  adds: { readOnlyHint: false, destructiveHint: false },
  changes: { readOnlyHint: false, destructiveHint: true },
};

interface Definition<Shape extends z.ZodRawShape> {
  readonly name: string;
  readonly description: string;
  readonly effect: Effect;
  /** Beside `owner`, `name`, and a read's `ref` or a write's `request_id`. */
  readonly input: Shape;
  /** Tells the agent what to give. The service enforces it. */
  readonly required?: readonly (keyof Shape & string)[];
  /** True when these arguments ask for every repository, so that the default does not apply. */
  spansRepositories?(input: Arguments<Shape>): boolean;
  rpc(input: Arguments<Shape> & Partial<RepositoryName>): Rpc;
}

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { name, description, effect, input, required } = definition;
  const common: z.ZodRawShape = effect === "reads" ? { ref: textOrNumber } : { request_id: text };
  const schema = argumentsOf({ ...input, owner: text, name: text, ...common });
  return {
    listing: {
      name,
      description,
      inputSchema: { type: "object", ...listedSchema(schema), ...(required && { required: [...required] }) },
      annotations: HINTS[effect],
    },
    toRpc(given, defaultRepository): Rpc {
      const read = readArguments(schema, given) as Arguments<Shape> & Partial<RepositoryName>;
      // Half a name is a mistake, and completing it from the default could write to the wrong repository.
      const namesRepository = read.owner || read.name || definition.spansRepositories?.(read);
      return definition.rpc(namesRepository ? read : { ...read, ...defaultRepository });
    },
  };
}
