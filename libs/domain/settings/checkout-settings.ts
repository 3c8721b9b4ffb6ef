import * as z from "zod";
import { parseYamlFile } from "../../common/files/yaml-file.js";
import { checkGateRunners, type GateSettings, gatesSchema, keysSchema } from "./gate-settings.js";
import { type RunnerSettings, runnerSchema } from "./runner-settings.js";
import { type WorkerSettings, workerSchema } from "./worker-settings.js";

/** A checkout's own settings, from `muster.yaml` at its root. */
export interface CheckoutSettings {
  readonly repository?: string | undefined;
  readonly runners?: Readonly<Record<string, RunnerSettings>> | undefined;
  readonly gates?: Readonly<Record<string, GateSettings>> | undefined;
  /** The public keys that are trusted to sign review trailers. */
  readonly keys?: readonly string[] | undefined;
  readonly worker?: WorkerSettings | null | undefined;
}

const REPOSITORY_HINT = "write it as owner/name";

export const checkoutSchema = z.strictObject({
  repository: z
    .string(REPOSITORY_HINT)
    .regex(/^[^/]+\/[^/]+$/, REPOSITORY_HINT)
    .optional()
    .describe("The repository that commands in this checkout act on, as `owner/name`."),
  runners: z.record(z.string(), runnerSchema).optional().describe("The models and agents that Muster can run here."),
  gates: gatesSchema.optional().describe("The reviews that a change must pass."),
  keys: keysSchema
    .optional()
    .describe("The public keys that are trusted to sign trailers, as `muster gate key` prints them."),
  worker: workerSchema.nullish().describe("What `muster worker` takes on, and how it lands it."),
});

/** Parses and validates a whole `muster.yaml`. An error names the key and the line. */
export function parseCheckoutSettings(path: string, bytes: Uint8Array): CheckoutSettings {
  return parseYamlFile(path, bytes, checkoutSchema.superRefine(checkGateRunners));
}
