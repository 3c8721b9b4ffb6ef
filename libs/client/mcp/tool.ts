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

/** A tool translates its arguments into one RPC, and returns that RPC's response. */
export interface Tool {
  readonly listing: Listing;
  /** The listing for the agent of a worker's run, with only the arguments that the run's token can use. */
  readonly runListing: Listing;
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
  /** Replaces parts of the listing if a run's token can use only some of the tool's arguments. */
  readonly inRun?: {
    readonly description: string;
    readonly effect?: Effect;
    readonly only: readonly (keyof Shape & string)[];
  };
  /** True when these arguments ask for every repository, so that the default does not apply. */
  spansRepositories?(input: Arguments<Shape>): boolean;
  rpc(input: Arguments<Shape> & Partial<RepositoryName>): Rpc;
}

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { name, description, effect, input, required, inRun } = definition;
  const common: z.ZodRawShape = effect === "reads" ? { ref: textOrNumber } : { request_id: text };
  const withCommon = (own: z.ZodRawShape): z.ZodRawShape => ({ ...own, owner: text, name: text, ...common });
  const list = (own: z.ZodRawShape): Listing["inputSchema"] => ({
    type: "object",
    ...listedSchema(argumentsOf(withCommon(own))),
    ...(required && { required: [...required] }),
  });
  const schema = argumentsOf(withCommon(input));
  const listing = { name, description, inputSchema: list(input), annotations: HINTS[effect] };
  return {
    listing,
    runListing: inRun
      ? {
          name,
          description: inRun.description,
          inputSchema: list(Object.fromEntries(Object.entries(input).filter(([key]) => inRun.only.includes(key)))),
          annotations: HINTS[inRun.effect ?? effect],
        }
      : listing,
    toRpc(given, defaultRepository): Rpc {
      const read = readArguments(schema, given) as Arguments<Shape> & Partial<RepositoryName>;
      // An owner without a name, or the reverse, is a mistake. Filling in the default could write to the wrong
      // repository.
      const namesRepository = read.owner || read.name || definition.spansRepositories?.(read);
      return definition.rpc(namesRepository ? read : { ...read, ...defaultRepository });
    },
  };
}
