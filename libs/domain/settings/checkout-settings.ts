import * as z from "zod";
import { parseYamlFile } from "../../common/files/yaml-file.js";
import { checkGateRunners, gatesSchema, keysSchema } from "./gate-settings.js";
import { runnerSchema } from "./runner-settings.js";
import { workerSchema } from "./worker-settings.js";

/** A checkout's own settings, from `muster.yaml` at its root. */
export type CheckoutSettings = Readonly<z.output<typeof checkoutSchema>>;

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
