import * as z from "zod";
import { DAY_MS, duration, variableName } from "../../common/files/config-values.js";
import { readDuration } from "../../contracts/duration.js";
import { DELIVERABLES } from "../issues/vocabulary.js";
import { pathspec } from "./gate-settings.js";
import { sandboxSchema } from "./sandbox-settings.js";

const COMMAND_HINT = "write the program and its arguments as a list, like [npm, test]";

const word = z.union([z.string(), z.number(), z.boolean()], COMMAND_HINT).transform(String);
const command = z.array(word, COMMAND_HINT).refine(([program]) => Boolean(program), COMMAND_HINT);
const text = z.union([z.string(), z.number()], "write one word or phrase").transform(String).optional();
const gitName = z.string().regex(/^[^\s-]\S*$/, "write a name as git has it");

/** A duration from `min` to a day, parsed to milliseconds. */
function upToADay(defaultValue: string, min: string): z.ZodType<number> {
  const hint = `write a time from ${min} to a day, like ${defaultValue}`;
  return duration(hint, readDuration(min) ?? 0, DAY_MS).prefault(defaultValue);
}

const filter = z.strictObject({
  label: text.describe("Only issues with this label."),
  type: text.describe("Only issues of this type."),
  deliver: z.enum(DELIVERABLES, "choose change, plan or report").optional().describe("Only issues that deliver this."),
  priority: text.describe("Only issues of this priority."),
  assignee: text.describe("Only issues with this assignee."),
  q: text.describe("Only issues with this in their id or title."),
});

const RUNNERS_HINT = "write a name from runners, or a list like [cheap, strong]";

const route = z.strictObject({
  filter: filter.default({}).describe("The issues of this route. Default: all."),
  runner: z
    .union([z.string(), z.array(z.string()).min(1, RUNNERS_HINT)], RUNNERS_HINT)
    .transform((names) => [names].flat())
    .describe("A name from `runners`, or a list of them. Each failed attempt moves on to the next in the list."),
  concurrency: z.int().min(1).optional().describe("How many of this route's issues one worker runs at once."),
});

/** `worker` in muster.yaml. */
export const workerSchema = z.strictObject({
  runner: z.string().default("default").describe("The agent: a name from `runners`."),
  routes: z
    .array(route, "write a list, like [{ filter: { label: docs }, runner: cheap }]")
    .max(64, "write at most 64 routes")
    .default([])
    .describe("Which runner gets which issues. The first route that matches wins, and `runner` takes the rest."),
  filter: filter.optional().describe("Which ready issues it may take. Default: all."),
  setup: command.optional().describe("Runs in the agent's folder, and before each `check` in the check's."),
  check: command.optional().describe("Must pass, in a clean checkout of the change, before the change is reviewed."),
  second_try: z
    .boolean()
    .default(false)
    .describe("A failed `check` runs once more on the same files. If it then passes, it is recorded as flaky."),
  protected: z
    .array(pathspec, "write a list, like [check.sh, .github]")
    .optional()
    .describe(
      "Git pathspecs that an agent may change only with a person's approval. Default: muster.yaml, the files that `setup` and `check` name, and the CI folders.",
    ),
  approve: z.boolean().default(false).describe("Every finished change waits for `muster approve`."),
  land: z
    .enum(["pull-request", "branch", "merge"], "choose pull-request, branch or merge")
    .optional()
    .describe("How a change lands. Default: `pull-request` where there is a remote and a forge, and else `branch`."),
  draft: z.boolean().default(false).describe("Pull requests are opened as drafts, for a person to mark as ready."),
  remote: gitName.optional().describe("The git remote. Default: `origin` or else the first."),
  base: gitName.optional().describe("The branch that changes start from. Default: the remote's default branch."),
  max_attempts: z.int().min(1).max(100).default(3).describe("Failed attempts before the work goes to a person."),
  back_off: upToADay("10s", "0s").describe("The delay after the first failure. It doubles, up to 5 minutes."),
  timeout: upToADay("60m", "1ms").describe("How long one turn of the agent may take, and `setup` or `check`."),
  silence: upToADay("5m", "1ms").describe(
    "An agent is stopped if it produces no output for this long while none of its tools is running.",
  ),
  lease: upToADay("60s", "1s").describe("How long after its last heartbeat a worker loses its work."),
  pass_env: z
    .array(variableName, "write a list, like [NPM_TOKEN]")
    .default([])
    .describe("Secret variables that the agent, `setup` and `check` get, although other secrets are withheld."),
  sandbox: sandboxSchema
    .optional()
    .describe(
      "Confines the agent, `setup`, `check` and the reviewers. If it is not set, the worker warns and runs without.",
    ),
});

export type WorkerSettings = z.output<typeof workerSchema>;
