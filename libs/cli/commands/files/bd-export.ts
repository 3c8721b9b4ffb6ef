import { spawn } from "node:child_process";
import { dirname, resolve } from "node:path";
import { findOnPath } from "../../../common/files/find-on-path.js";
import { quote, Refusal } from "../../../contracts/refusal.js";

const COMPLAINT_LENGTH = 4_000;

export function findBd(env: NodeJS.ProcessEnv): string | undefined {
  return findOnPath(process.platform === "win32" ? "bd.exe" : "bd", env);
}

/** What `bd export` prints for a `.beads` folder. If bd fails, this throws in place of ending. */
export async function* bdExport(program: string, folder: string, env: NodeJS.ProcessEnv): AsyncGenerator<Buffer> {
  const options = { cwd: dirname(resolve(folder)), env: { ...env, BEADS_DIR: resolve(folder) } };
  // Without --all, bd leaves out memories and gates. Older versions do not have the flag.
  let run = yield* output(program, ["export", "--all"], options);
  if (run.failure && !run.printed && /unknown flag/i.test(run.failure))
    run = yield* output(program, ["export"], options);
  if (run.failure) {
    throw new Refusal(
      "invalid_import",
      `\`bd export\` failed with ${quote(run.failure)}: mend that, or name the JSONL file in ${folder} to import it as it is.`,
    );
  }
}

async function* output(
  program: string,
  args: readonly string[],
  options: { cwd: string; env: NodeJS.ProcessEnv },
): AsyncGenerator<Buffer, { printed: boolean; failure: string | undefined }> {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  let complaint = "";
  child.stderr.on("data", (chunk) => {
    if (complaint.length < COMPLAINT_LENGTH) complaint += chunk;
  });
  const failure = new Promise<string | undefined>((settle) => {
    child.on("error", ({ message }) => settle(message));
    child.on("close", (code, signal) => settle(code === 0 ? undefined : complaint.trim() || `exit ${code ?? signal}`));
  });
  try {
    let printed = false;
    for await (const chunk of child.stdout) {
      printed = true;
      yield chunk;
    }
    return { printed, failure: await failure };
  } finally {
    child.kill();
  }
}
