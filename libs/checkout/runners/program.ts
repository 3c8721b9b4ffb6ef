import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { startProcess } from "../../common/process.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { TurnError } from "./errors.js";
import { startWatchdog } from "./watchdog.js";

export interface ProgramOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal?: AbortSignal | undefined;
  readonly onStderr?: ((text: string) => void) | undefined;
  /** How long the program may take to exit after the signal fires or its stdin closes. The default is 0. */
  readonly graceMs?: number | undefined;
  readonly sandbox?: Sandbox | undefined;
}

export interface Exit {
  /** Null if the program was killed by a signal. */
  readonly code: number | null;
  /** Describes the failure, with the end of stderr. Undefined after exit code 0. */
  readonly failure: string | undefined;
}

export interface RunningProgram {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Resolves when the program has exited and all its output has been read. */
  readonly exit: Promise<Exit>;
  /** Kills the program, and makes `withProgram` throw `error`. */
  fail(error: TurnError): void;
}

/** How long an interrupted agent gets to save its conversation and report its usage. */
export const AGENT_GRACE_MS = 5_000;

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** How long to read output after the exit. A leftover child process could keep the pipes open forever. */
const DRAIN_MS = 2_000;

/**
 * Runs a program in its own process group while `use` talks to it. Afterwards, or when the signal fires, the program
 * and all its child processes are killed. `use` must settle when the program exits.
 */
export async function withProgram<Value>(
  command: readonly string[],
  { cwd, env, signal, onStderr, graceMs = 0, sandbox }: ProgramOptions,
  use: (running: RunningProgram) => Promise<Value>,
): Promise<Value> {
  signal?.throwIfAborted();
  const [program = "", ...args] = sandbox?.wrap(command) ?? command;
  const watchdog = startWatchdog();
  const timers: NodeJS.Timeout[] = [];
  const killSoon = (): void => void timers.push(setTimeout(watchdog.killAll, graceMs));
  let killReason: TurnError | undefined;
  const fail = (cause: TurnError): void => {
    killReason ??= cause;
    void watchdog.killAll();
  };
  try {
    const options = { cwd, env: { ...env, ...watchdog.mark, PWD: cwd }, detached: true, onStderr };
    const { child, exit: closed } = startProcess(program, args, options);
    if (child.pid) watchdog.watch(child.pid);
    signal?.addEventListener("abort", killSoon);
    child.on("exit", () => {
      void watchdog.killAll();
      timers.push(setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN_MS));
    });
    const exit = closed.then(({ code, signal: killedBy, stderr, error }): Exit => {
      if (error) fail(new TurnError(`${program} cannot be started: ${error.code}`));
      const how = killedBy ? `it was ended by ${killedBy}` : `it exited with ${code}`;
      return { code, failure: code === 0 ? undefined : [how, stderr.trim()].filter(Boolean).join(": ") };
    });

    const used = use({ stdin: child.stdin, stdout: child.stdout, exit, fail });
    await used.catch(() => {});
    child.stdin.end();
    child.stdout.resume();
    killSoon();
    await exit;
    signal?.throwIfAborted();
    if (killReason) throw killReason;
    return await used;
  } finally {
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener("abort", killSoon);
    await watchdog.killAll();
  }
}

/** Runs a program to its end, and returns what it printed to stdout. */
export function runProgram(
  command: readonly string[],
  input: string,
  options: ProgramOptions & { readonly onStdout?: () => void },
): Promise<Exit & { readonly stdout: string }> {
  return withProgram(command, options, async ({ stdin, stdout, exit, fail }) => {
    const chunks: Buffer[] = [];
    let size = 0;
    stdin.end(input);
    stdout.on("data", (chunk: Buffer) => {
      options.onStdout?.();
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) fail(new TurnError("it printed over 64 MiB"));
      else chunks.push(chunk);
    });
    return { ...(await exit), stdout: Buffer.concat(chunks).toString() };
  });
}

/** Calls `onLine` with each line that a program prints to stdout. */
export function readLines({ stdout, fail }: RunningProgram, onLine: (line: string) => void): void {
  let size = 0;
  stdout.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) fail(new TurnError("it printed a line of over 64 MiB"));
  });
  createInterface(stdout).on("line", (line) => {
    size = 0;
    onLine(line);
  });
}

/** Returns an `onStderr` handler that calls `onLine` with whole lines, wherever the chunks of output end. */
export function byLine(onLine: (line: string) => void): (text: string) => void {
  let partial = "";
  return (text) => {
    const lines = (partial + text).split("\n");
    partial = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  };
}

/** Returns `[name, value]`, or nothing if the value is empty. Throws if the value looks like another flag. */
export function flag(name: string, value: string | undefined): string[] {
  if (value?.startsWith("-")) throw new TurnError(`the value of ${name} starts with a dash`);
  return value ? [name, value] : [];
}
