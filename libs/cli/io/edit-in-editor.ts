import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startProcess } from "../../common/process.js";
import { Refusal } from "../../contracts/refusal.js";
import { UsageError } from "../framework/usage-error.js";

/**
 * Lets the user edit a text, and passes the result to `save`. If that is refused, the file stays, so that the edits are
 * not lost.
 *
 * @param retry Returns the command that saves the file at a path.
 */
export async function editInEditor<Result>(
  { name, text, retry }: Readonly<{ name: string; text: string; retry(path: string): string }>,
  env: NodeJS.ProcessEnv,
  save: (bytes: Uint8Array) => Promise<Result>,
): Promise<Result> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim();
  if (!editor) throw new UsageError("No editor is set: set EDITOR, such as `export EDITOR=nano`.");
  const folder = mkdtempSync(join(tmpdir(), "muster-edit-"));
  const path = join(folder, name);
  writeFileSync(path, text);
  // As for git, the variable is a shell command, such as `code --wait`.
  const { code } = await startProcess("sh", ["-c", `${editor} "$1"`, "sh", path], { stdio: [0, 1, 2], env }).exit;
  try {
    if (code !== 0) throw new Refusal("invalid_argument", `The editor ${editor} failed, so nothing was saved.`);
    const result = await save(readFileSync(path));
    rmSync(folder, { recursive: true });
    return result;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.reason, `${error.message} Your file is kept: \`${retry(path)}\` saves it.`, error.metadata);
  }
}
