import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { runTurn } from "../../../libs/checkout/runners/run-turn.js";
import { UsageMeter } from "../../../services/worker/model/usage-meter.js";
import type { Json } from "../../support/call.js";
import { type Files, newFolder, writeFiles } from "../../support/folder.js";
import type { Stack } from "../../support/stack.js";
import { newProject, type ProjectOptions } from "../../worker/project.js";
import { type Script, startModel } from "./model.js";
import type { AgentProgram } from "./programs.js";

/** False where the programs or a namespace could not be had. The global set-up has then said so. */
export const hasAgents = Boolean(process.env.TEST_AGENTS);

const SYSTEMS = {
  judge: "You screen one line of text.",
  review: "You are the reviewer for the gate.",
  implement: "Do the work.",
};

/** A scripted model, and a fresh home in which the program is set up to call it. */
export async function newBed(program: AgentProgram, script: Script = {}) {
  if (Object.keys(networkInterfaces()).join() !== "lo")
    throw new Error("An agent must not be able to reach a network.");
  const model = await startModel(program, script);
  onTestFinished(model.stop);
  const folder = newFolder();
  const [home, temporary] = [join(folder, "home"), join(folder, "tmp")];
  for (const path of [home, temporary]) mkdirSync(path);
  const own = program.setUp(model.url);
  writeFiles(home, own.home);
  return { model, home, env: { PATH: process.env.PATH, HOME: home, TMPDIR: temporary, ...own.env } };
}

/** For single turns, with no server. `cwd` is a git repository with these files. */
export async function newTurns(program: AgentProgram, script: Script = {}, files: Files = {}) {
  const bed = await newBed(program, script);
  const cwd = newFolder(files);
  execFileSync("git", ["init", "--quiet"], { cwd });
  const [meter, events] = [new UsageMeter(), []];
  const ask = ({ task = "implement", ...turn }: Json = {}, settings: Json = {}) =>
    runTurn(
      { ...program.runner, timeout: 240_000, ...settings },
      {
        ...{ task, system: SYSTEMS[task], prompt: "Go on.", session: "", cwd, env: bed.env },
        onEvent(event) {
          meter.observe(event);
          events.push(event);
        },
        ...turn,
      },
    );
  return { ...bed, cwd, events, ask, used: () => ({ input: meter.inputTokens, output: meter.outputTokens }) };
}

/** A checkout whose worker runs the program. So do its gates, unless they name the runner `scripted`. */
export async function newAgentProject(
  stack: Stack,
  program: AgentProgram,
  script: Script,
  options: ProjectOptions = {},
) {
  const bed = await newBed(program, script);
  const project = await newProject(stack, {
    ...options,
    env: bed.env,
    runner: { ...program.runner, ...options.runner },
  });
  return { ...project, model: bed.model, home: bed.home };
}
