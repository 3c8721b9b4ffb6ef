import * as z from "zod";
import { treePath } from "../../common/files/tree-path.js";
import { GATE_NAME, GATE_NAME_HINT } from "../verdicts/gate-name.js";
import { PUBLIC_KEY, PUBLIC_KEY_HINT } from "../verdicts/public-key.js";

const LIST_HINT = "write a list, like [one, two]";

const file = z
  .string()
  .refine((path) => treePath(path) !== undefined, "give a file's path from the root of the repository")
  .transform((path) => treePath(path) ?? path);

export const pathspec = z
  .string()
  .min(1, "a pathspec cannot be empty")
  .refine((text) => !/^(\/|\.\.(\/|$))/.test(text), "give a pathspec from the root of the repository, like src/**")
  .refine((text) => !/^:\([^)]*attr:/.test(text), "a change can alter attributes, so choose files by path");

const limit = z
  .int()
  .min(1)
  .max(2 ** 31 - 1)
  .optional();

const gateSchema = z.strictObject({
  paths: z
    .array(pathspec, LIST_HINT)
    .default([])
    .describe("The files to review, relative to the root. An empty list means all files."),
  docs: z.array(file, LIST_HINT).default([]).describe("Files that hold the criteria."),
  rules: z.array(z.string("put the rule in quotes"), LIST_HINT).default([]).describe("Criteria as sentences."),
  advisory: z
    .boolean()
    .default(false)
    .describe("Never blocks, even if its runner fails. It reviews once, and reports no MAJOR findings."),
  independent: z.boolean().default(false).describe("Only an independent verdict passes."),
  intent_judge: z.boolean().default(true).describe("Whether a model screens the intent before this gate reviews."),
  acceptance: z
    .boolean()
    .default(false)
    .describe("The reviewer also gets the issue, and answers for each acceptance criterion."),
  prompt: file.optional().describe("A file that replaces the system prompt."),
  runner: z.string().default("default").describe("A name from `runners`."),
  max_rounds: limit.describe("The maximum number of rounds in a row without a pass. Default: 4."),
  max_fix_lines: limit.describe(
    "The maximum number of added plus removed lines for `--fixed`. A line counts once per 200 characters. Default: 100.",
  ),
  max_diff_bytes: limit.describe(
    "The maximum size of the diff in one call to the model. A larger diff is reviewed in parts, by file. Default: 400000.",
  ),
});

type GateSettings = z.output<typeof gateSchema>;

/** `gates` in muster.yaml. */
export const gatesSchema = z.record(
  z.string().regex(GATE_NAME),
  z.preprocess((gate) => gate ?? {}, gateSchema),
  {
    error: ({ code }) => (code === "invalid_key" ? GATE_NAME_HINT : undefined),
  },
);

/** `keys` in muster.yaml. */
export const keysSchema = z.array(z.string(PUBLIC_KEY_HINT).regex(PUBLIC_KEY, PUBLIC_KEY_HINT), LIST_HINT);

/** Checks that each gate's runner can review. Gates are read from the base commit, so catch this before it lands. */
export function checkGateRunners(
  { gates = {}, runners = {} }: { gates?: Record<string, GateSettings>; runners?: Record<string, { kind: string }> },
  context: z.RefinementCtx,
): void {
  for (const [name, { runner }] of Object.entries(gates)) {
    const refuse = (message: string): void =>
      context.addIssue({ code: "custom", path: ["gates", name, "runner"], message });
    if (!Object.hasOwn(runners, runner))
      refuse(`there is no runner ${JSON.stringify(runner)}: add it under runners, or name another`);
    else if (runners[runner]?.kind === "acp")
      refuse("an acp runner cannot be kept from writing and running, so it cannot review: name one of another kind");
  }
}
