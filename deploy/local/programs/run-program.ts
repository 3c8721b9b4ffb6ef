import { basename } from "node:path";
import { type RunOptions, runProcess } from "../../../libs/common/process.js";

/** Runs a program and returns its stdout. If the program fails, this throws the last error line that it printed. */
export async function runOrThrow(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { code, signal, stdout, stderr, error } = await runProcess(program, args, options);
  if (code === 0) return stdout.toString();
  throw error ?? new Error(lastErrorLine(stderr) ?? `${basename(program)} ended with ${signal ?? `code ${code}`}`);
}

/** Returns the line of a program's output that best explains its failure. */
export function lastErrorLine(output: string): string | undefined {
  const lines = output.split("\n").filter((line) => line.trim());
  const line = lines.findLast((text) => /FATAL|PANIC|\[FTL\]|error|^E: /.test(text)) ?? lines.at(-1);
  return line?.trim().replace(/\.$/, "");
}
