import { dirname, resolve } from "node:path";
import { findOnPath } from "../../../common/files/find-on-path.js";
import { startProcess } from "../../../common/process.js";
import { quote, Refusal } from "../../../contracts/refusal.js";

export function findBd(env: NodeJS.ProcessEnv): string | undefined {
  return findOnPath(process.platform === "win32" ? "bd.exe" : "bd", env);
}

/** Streams the output of `bd export` for a `.beads` folder, and throws if bd fails. */
export async function* bdExport(program: string, folder: string, env: NodeJS.ProcessEnv): AsyncGenerator<Buffer> {
  const options = { cwd: dirname(resolve(folder)), env: { ...env, BEADS_DIR: resolve(folder) } };
  // Without --all, bd leaves out memories and gates. Older versions do not have the flag.
  let run = yield* output(program, ["export", "--all"], options);
  if (run.failure && !run.printed && /unknown flag/i.test(run.failure))
    run = yield* output(program, ["export"], options);
  if (run.failure) {
    const message = `\`bd export\` failed with ${quote(run.failure)}: fix that, or name the JSONL file in ${folder} to import it as it is.`;
    throw new Refusal("invalid_import", message);
  }
}

async function* output(
  program: string,
  args: readonly string[],
  options: { cwd: string; env: NodeJS.ProcessEnv },
): AsyncGenerator<Buffer, { printed: boolean; failure: string | undefined }> {
  const { child, exit } = startProcess(program, args, options);
  child.stdin.end();
  try {
    let printed = false;
    for await (const chunk of child.stdout) {
      printed = true;
      yield chunk;
    }
    const { code, signal, stderr, error } = await exit;
    return { printed, failure: code === 0 ? undefined : error?.message || stderr.trim() || `exit ${code ?? signal}` };
  } finally {
    child.kill();
  }
}
