import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";

export const PROJECT_ROOT = join(import.meta.dirname, "../..");

export interface CliOptions {
  /** An undefined value unsets the variable. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  stdin?: string | Uint8Array;
  /** The `muster` bundle to run instead of this checkout's. */
  program?: string;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

let built: Promise<unknown> | undefined;

/** The path of the `muster` bundle, which is built first if it is stale. */
export async function builtCli(): Promise<string> {
  built ??= promisify(execFile)(process.execPath, [join(PROJECT_ROOT, "scripts/build.mjs")]);
  await built;
  return join(PROJECT_ROOT, "dist/muster.cjs");
}

/** This process's environment without the developer's own settings, so that no test reaches their stack. */
export function downloadEnv(): NodeJS.ProcessEnv {
  const isSetting = (name: string) => /^(MUSTER_(?!CACHE$)|OTEL_|npm_|FORCE_COLOR$|NO_COLOR$)/.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name)));
}

/** The same, for a program that downloads nothing. Reading further certificates would slow each start of Node by 70 ms. */
export function cleanEnv(): NodeJS.ProcessEnv {
  const { NODE_EXTRA_CA_CERTS: _, ...env } = downloadEnv();
  return env;
}

/** Starts the built CLI. `output` grows while it runs. */
export async function spawnCli(
  args: readonly string[],
  { env, cwd, stdin, program }: CliOptions,
): Promise<{ child: ChildProcess; output: Omit<CliResult, "code">; ended: Promise<CliResult> }> {
  // These two start a stack, which fetches the servers that the machine lacks.
  const inherited = ["up", "mcp"].includes(args[0] ?? "") ? downloadEnv() : cleanEnv();
  const child = spawn(process.execPath, [program ?? (await builtCli()), ...args], {
    cwd,
    env: { ...inherited, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // A command may end without reading its input.
  child.stdin.on("error", () => {}).end(stdin);
  return { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
}

export async function runCli(args: readonly string[], options: CliOptions): Promise<CliResult> {
  return (await spawnCli(args, options)).ended;
}
