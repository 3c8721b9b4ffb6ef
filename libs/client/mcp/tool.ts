import type { Tool as Listing, ToolAnnotations } from "@modelcontextprotocol/server";
import type { z } from "zod";
import type { MethodName } from "../json-methods.js";
import type { RepositoryName } from "../repository.js";
import { type Arguments, argumentsOf, listedSchema, readArguments, text, textOrNumber } from "./arguments.js";
import type { JsonObject } from "./invoke.js";

interface Rpc {
  readonly path: MethodName;
  readonly request: JsonObject;
}

/** A tool translates its arguments into one RPC, and returns that RPC's response. */
export interface Tool {
  readonly listing: Listing;
  toRpc(given: unknown, defaultRepository: RepositoryName | undefined): Rpc;
}

/** A tool that `changes` can overwrite, close or remove existing data. A tool that `adds` cannot. */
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
  /** The tool's own arguments. Every tool also takes `owner` and `name`, and `ref` (reads) or `request_id` (writes). */
  readonly input: Shape;
  /** Listed as required for the agent's benefit. The service does the checking. */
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
      // An owner without a name, or the reverse, is a mistake. Filling in the default could write to the wrong
      // repository.
      const namesRepository = read.owner || read.name || definition.spansRepositories?.(read);
      return definition.rpc(namesRepository ? read : { ...read, ...defaultRepository });
    },
  };
}
