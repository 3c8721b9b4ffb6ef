import * as z from "zod";
import { parseYamlFile } from "../../common/files/yaml-file.js";
import { checkGateRunners, type GateSettings, gatesShape, keysShape } from "./gate-settings.js";
import { type RunnerSettings, runnerShape } from "./runner-settings.js";
import { type WorkerSettings, workerShape } from "./worker-settings.js";

/** A checkout's own settings, from `muster.yaml` at its root. */
export interface CheckoutSettings {
  readonly repository?: string | undefined;
  readonly runners?: Readonly<Record<string, RunnerSettings>> | undefined;
  readonly gates?: Readonly<Record<string, GateSettings>> | undefined;
  /** The public keys whose trailers count. */
  readonly keys?: readonly string[] | undefined;
  readonly worker?: WorkerSettings | null | undefined;
}

const REPOSITORY_HINT = "write it as owner/name";

export const checkoutShape = z.strictObject({
  repository: z
    .string(REPOSITORY_HINT)
    .regex(/^[^/]+\/[^/]+$/, REPOSITORY_HINT)
    .optional()
    .describe("The repository that commands in this checkout act on, as `owner/name`."),
  runners: z.record(z.string(), runnerShape).optional().describe("The models and agents that Muster can run here."),
  gates: gatesShape.optional().describe("The reviews that a change must pass."),
  keys: keysShape.optional().describe("The public keys whose trailers count, as `muster gate key` prints them."),
  worker: workerShape.nullish().describe("What `muster worker` takes on, and how it lands it."),
});

/** Checks a whole `muster.yaml`. A fault is refused with its key and line. */
export function parseCheckoutSettings(path: string, bytes: Uint8Array): CheckoutSettings {
  return parseYamlFile(path, bytes, checkoutShape.superRefine(checkGateRunners));
}
