/**
 * The only module that starts child processes. It uses no library: a review starts git a dozen times, where execa
 * doubles the work of the whole command, and nano-spawn and tinyexec cannot return binary output.
 */
import type { ChildProcess, ChildProcessWithoutNullStreams, SpawnOptions, StdioOptions } from "node:child_process";

export interface ProcessOptions
  extends Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid" | "detached" | "signal" | "timeout"> {
  /** Open file descriptors that the child inherits as 3 and up. */
  readonly descriptors?: readonly number[];
  readonly onStderr?: ((text: string) => void) | undefined;
}

interface ProcessExit {
  /** Null if the process was killed by a signal, or if `error` is set. */
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** The last 64 KiB that the process wrote to stderr. */
  readonly stderr: string;
  /** Set if the process could not be started, or was aborted through the `signal` option. */
  readonly error?: NodeJS.ErrnoException | undefined;
}

interface StartedProcess<Child> {
  readonly child: Child;
  /** Resolves when the process has exited and its output has been read, or at once on an error. It never rejects. */
  readonly exit: Promise<ProcessExit>;
}

export interface RunOptions extends ProcessOptions {
  readonly input?: string | Uint8Array | undefined;
  /** The process is killed once it has written more than this to stdout. */
  readonly maxBytes?: number | undefined;
}

type Stdio = Readonly<Exclude<StdioOptions, string>>;

const MAX_STDERR_LENGTH = 64 * 1024;

/** Loaded on first use, because most commands start no process and should not pay for the import. */
const childProcess = (): typeof import("node:child_process") => process.getBuiltinModule("node:child_process");

/** Starts a program without a shell. Its stdin, stdout and stderr are pipes unless `stdio` says otherwise. */
export function startProcess(
  program: string,
  args: readonly string[],
  options: ProcessOptions & { readonly stdio: Stdio },
): StartedProcess<ChildProcess>;
export function startProcess(
  program: string,
  args: readonly string[],
  options: ProcessOptions,
): StartedProcess<ChildProcessWithoutNullStreams>;
export function startProcess(
  program: string,
  args: readonly string[],
  { stdio = ["pipe", "pipe", "pipe"], descriptors = [], onStderr, ...options }: ProcessOptions & { stdio?: Stdio },
): StartedProcess<ChildProcess> {
  const child = childProcess().spawn(program, args, { ...options, stdio: [...stdio, ...descriptors] });
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    onStderr?.(text);
    stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
  });
  // A program may exit without reading its input. Its exit code says more than the EPIPE does.
  child.stdin?.on("error", () => {});
  const exit = new Promise<ProcessExit>((resolve) => {
    child.on("error", (error) => resolve({ code: null, signal: null, stderr, error }));
    child.on("close", (code, signal) => resolve({ code, signal, stderr }));
  });
  return { child, exit };
}

/** Runs a program until it exits, and returns its output. A failure is reported in the result, and is not thrown. */
export async function runProcess(
  program: string,
  args: readonly string[],
  { input, maxBytes = Number.POSITIVE_INFINITY, ...options }: RunOptions,
): Promise<ProcessExit & { readonly stdout: Buffer; readonly truncated: boolean }> {
  const { child, exit } = startProcess(program, args, options);
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    if (size <= maxBytes) chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) child.kill();
  });
  child.stdin.end(input);
  return { ...(await exit), stdout: Buffer.concat(chunks), truncated: size > maxBytes };
}

/** Blocks until a quick program exits, and returns its stdout, which is empty if the program cannot be started. */
export function readOutputSync(
  program: string,
  args: readonly string[],
  options: Pick<ProcessOptions, "cwd" | "env"> = {},
): string {
  return childProcess().spawnSync(program, args, { ...options, encoding: "utf8" }).stdout ?? "";
}
