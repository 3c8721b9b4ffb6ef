import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { findOnPath } from "../../../common/files/find-on-path.js";
import { runProcess, startProcess } from "../../../common/process.js";
import { isJsonObject } from "../../../contracts/json-text.js";
import { quote, Refusal } from "../../../contracts/refusal.js";
import { membersOf, objectOf } from "../../../domain/beads/json-text.js";
import { lacksComments } from "../../../domain/beads/parse-line.js";

type BdOptions = Readonly<{ cwd: string; env: NodeJS.ProcessEnv }>;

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
  options: BdOptions,
): AsyncGenerator<Buffer, { printed: boolean; failure: string | undefined }> {
  const { child, exit } = startProcess(program, args, options);
  child.stdin.end();
  try {
    let printed = false;
    const incomplete: string[] = [];
    for await (const line of createInterface({ input: child.stdout, crlfDelay: Number.POSITIVE_INFINITY })) {
      printed = true;
      if (idWithoutComments(line)) incomplete.push(line);
      else yield Buffer.from(`${line}\n`);
    }
    const { code, signal, stderr, error } = await exit;
    // The comments are fetched after the export has ended, because only one process can open an embedded store.
    for (const line of code === 0 ? incomplete : [])
      yield Buffer.from(`${await withComments(program, line, options)}\n`);
    return { printed, failure: code === 0 ? undefined : error?.message || stderr.trim() || `exit ${code ?? signal}` };
  } finally {
    child.kill();
  }
}

/** Adds the comments that some versions of `bd export` only count. If bd cannot list them, the server warns. */
async function withComments(program: string, line: string, options: BdOptions): Promise<string> {
  const { code, stdout } = await runProcess(program, ["comments", idWithoutComments(line), "--json"], options);
  const comments = code === 0 ? parseOrUndefined(stdout.toString()) : undefined;
  return Array.isArray(comments) ? objectOf(membersOf(line).set("comments", JSON.stringify(comments))) : line;
}

/** Returns the id in a line that lacks its comments, or else "". bd would read an id with a leading dash as a flag. */
function idWithoutComments(line: string): string {
  const issue = parseOrUndefined(line);
  const id = isJsonObject(issue) && lacksComments(issue) ? issue.id : "";
  return typeof id === "string" && !id.startsWith("-") ? id : "";
}

function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
