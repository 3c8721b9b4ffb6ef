import { lstatSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../common/files/replace-file.js";
import { Refusal } from "../../contracts/refusal.js";
import type { Repository } from "./repository.js";

interface InstalledHook {
  readonly path: string;
  /** `joined`: the lines were added to an existing script. `chained`: the old hook was renamed, and is called next. */
  readonly outcome: "created" | "joined" | "chained" | "unchanged";
}

const SHELL_SCRIPT = /^#![^\n]*[/ ](?:ba|da|k|z)?sh(?: [^\n]*)?\n/;
const MOVED = ".before-muster";
const EXECUTABLE = 0o755;

/** Adds shell lines to the start of a git hook. An existing hook still runs, and `core.hooksPath` is respected. */
export function addToHook({ hooksDir }: Repository, name: string, lines: string): InstalledHook {
  const path = join(hooksDir, name);
  try {
    mkdirSync(hooksDir, { recursive: true });
    return { path, outcome: install(path, lines) };
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (!code) throw cause;
    const message = `${path} cannot be written (${code}): fix that, or set core.hooksPath.`;
    throw new Refusal("invalid_argument", message, {}, { cause });
  }
}

function install(path: string, lines: string): InstalledHook["outcome"] {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (!existing) {
    replaceFile(path, `#!/bin/sh\n${lines}`, EXECUTABLE);
    return "created";
  }
  const script = existing.isFile() && existing.mode & 0o100 ? readFileSync(path, "latin1") : "";
  if (script.includes(lines)) return "unchanged";
  // Hook managers depend on the script's name and folder, so a shell script is edited in place and not renamed.
  const [firstLine] = SHELL_SCRIPT.exec(script) ?? [];
  if (firstLine) {
    replaceFile(path, Buffer.from(firstLine + lines + script.slice(firstLine.length), "latin1"), existing.mode & 0o777);
    return "joined";
  }
  if (lstatSync(path + MOVED, { throwIfNoEntry: false })) {
    const message = `Both ${path} and ${path}${MOVED} exist: remove the one that you no longer need.`;
    throw new Refusal("already_exists", message);
  }
  renameSync(path, path + MOVED);
  replaceFile(path, `#!/bin/sh\n${lines}[ ! -x "$0${MOVED}" ] || exec "$0${MOVED}" "$@"\n`, EXECUTABLE);
  return "chained";
}
