import { accessSync, constants, existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile } from "../../../../common/files/replace-file.js";
import { decodeText, encodeLike, NotTextError } from "../../../../common/files/text-decoder.js";
import { Refusal } from "../../../../contracts/refusal.js";

/** A problem that prevents a safe edit of a configuration file, with its line. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly line: number;

  constructor(problem: string, text: string, offset: number) {
    super(problem);
    this.line = text.slice(0, offset).split("\n").length;
  }
}

export interface PlannedEdit {
  readonly path: string;
  readonly changed: boolean;
  write(): void;
}

/**
 * Prepares an edit of another program's file, which may be missing, without writing it yet. The file keeps its
 * encoding, byte order mark and permissions, and a symbolic link to it stays a link.
 */
export function planEdit(path: string, edit: (text: string) => string): PlannedEdit {
  try {
    const target = existsSync(path) ? realpathSync(path) : path;
    const stats = statSync(target, { throwIfNoEntry: false });
    const before = stats ? readFileSync(target) : Buffer.alloc(0);
    const after = encodeLike(before, edit(decodeText(before)));
    const changed = !after.equals(before);
    if (changed && stats) accessSync(target, constants.W_OK);
    const write = (): void => {
      if (!changed) return;
      try {
        mkdirSync(dirname(target), { recursive: true });
        replaceFile(target, after, stats?.mode);
      } catch (cause) {
        throw refusalFor(path, cause);
      }
    };
    return { path, changed, write };
  } catch (cause) {
    throw refusalFor(path, cause);
  }
}

function refusalFor(path: string, cause: unknown): unknown {
  const refuse = (problem: string): Refusal =>
    new Refusal("invalid_argument", `${problem}, then run this again.`, { file: path }, { cause });
  if (cause instanceof ConfigError) return refuse(`${path}, line ${cause.line}: ${cause.message}: fix it`);
  if (cause instanceof NotTextError) return refuse(`${path}: ${cause.message}`);
  const { code } = cause as NodeJS.ErrnoException;
  return code ? refuse(`${path} cannot be edited (${code}): make it a file that you can read and write`) : cause;
}
