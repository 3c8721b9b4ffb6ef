/**
 * `node dist/sandbox.js POLICY_FILE PROGRAM ARGS...` runs a program in the sandbox, with this process's working folder,
 * environment, stdin and stdout. It is a process of its own, because the library keeps one policy for each process.
 */
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { findOnPath } from "../../common/files/find-on-path.js";
import { startProcess } from "../../common/process.js";
import { LOOPBACK_NAMES } from "./hosts.js";
import { isWithinAny } from "./paths.js";
import type { Policy } from "./policy.js";
import { START_SCRIPT, startSteps } from "./start-script.js";
import { startProxy, stopProxy, wrapCommand } from "./wrap-command.js";

/** The exit code for a failure of the sandbox itself, as `env` and `timeout` have it. */
const SANDBOX_FAILED = 125;
const SYSTEM_PATH = "/usr/bin:/bin";
const MAX_DENIALS = 100;

async function launch(policyFile: string, argv: readonly string[]): Promise<number> {
  const policy: Policy = JSON.parse(readFileSync(policyFile, "utf8"));
  const [cwd, env] = [process.cwd(), environmentInside(policy, process.env)];
  // The name is short, because the library's sockets go into this folder and their paths are limited to 104 bytes.
  const folder = mkdtempSync(join(dirname(policyFile), "l"));
  try {
    prepareProcess(policy, folder);
    const proxyToken = await startProxy(policy, denialRecorder(policy));
    const [script, steps] = [join(folder, "start"), join(folder, "steps")];
    writeFileSync(script, START_SCRIPT);
    writeFileSync(steps, startSteps(policy, { argv, cwd, env, proxyToken }));
    const shell = findOnPath("bash", process.env) ?? "bash";
    Object.assign(process.env, { MUSTER_SANDBOX_SCRIPT: script, MUSTER_SANDBOX_STEPS: steps });
    const command = '. "$MUSTER_SANDBOX_SCRIPT" "$MUSTER_SANDBOX_STEPS"';
    return await run(shell, await wrapCommand(policy, command, shell, [script, steps]));
  } finally {
    await stopProxy();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Returns the changes to make inside, which also undo those of `prepareProcess`. */
function environmentInside({ env, folderVariables, write }: Policy, outside: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const hiddenFolders = folderVariables.filter((name) => !isWithinAny(outside[name] ?? "", write));
  // The library would also bypass the proxy for private addresses, which then could not be reached even if listed.
  const direct = [...LOOPBACK_NAMES, "::1"].join(",");
  return {
    ...Object.fromEntries(hiddenFolders.map((name) => [name, undefined])),
    ...{ PATH: outside.PATH, LD_LIBRARY_PATH: outside.LD_LIBRARY_PATH, NO_PROXY: direct, no_proxy: direct },
    ...{ MUSTER_SANDBOX_SCRIPT: undefined, MUSTER_SANDBOX_STEPS: undefined },
    ...env,
  };
}

/** The library takes its settings from this process. It puts placeholder files into its working folder, so that is empty. */
function prepareProcess({ tools }: Policy, folder: string): void {
  mkdirSync(join(folder, "empty"));
  process.chdir(join(folder, "empty"));
  process.env.TMPDIR = folder;
  process.env.PATH = [SYSTEM_PATH, process.env.PATH].join(delimiter);
  if (tools?.libraries.length) process.env.LD_LIBRARY_PATH = tools.libraries.join(delimiter);
}

function denialRecorder({ denialsFile }: Policy): (line: string) => void {
  const recorded = new Set<string>();
  return (line) => {
    if (recorded.has(line) || recorded.size >= MAX_DENIALS) return;
    recorded.add(line);
    appendFileSync(denialsFile, `${line}\n`);
  };
}

async function run(shell: string, command: string): Promise<number> {
  // This shell is outside the sandbox. The two flags keep it from running any start-up file.
  const { child, exit } = startProcess(shell, ["--norc", "-p", "-c", `exec ${command}`], {
    stdio: ["inherit", "inherit", "inherit"],
  });
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => child.kill(name));
  const { code, signal, error } = await exit;
  if (error) throw error;
  return code ?? 128 + constants.signals[signal ?? "SIGKILL"];
}

const [policyFile = "", ...argv] = process.argv.slice(2);
process.exit(
  await launch(policyFile, argv).catch((error: Error) => {
    console.error(`The sandbox cannot start: ${error.message}`);
    return SANDBOX_FAILED;
  }),
);
