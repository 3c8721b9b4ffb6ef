import { existsSync, readFileSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Refusal } from "../../../contracts/refusal.js";
import { type TaskList, toBeadsLines } from "../../../domain/task-files/task.js";
import { fileError } from "../../io/file-error.js";
import { inputName, STDIN, streamInput } from "../../io/read-input.js";
import { bdExport, findBd } from "./bd-export.js";
import { readTaskFile, readTaskFolder } from "./task-files.js";

const FILE_NAMES = ["issues.jsonl", "beads.jsonl"];
const DOLT_FOLDERS = ["dolt", "embeddeddolt"];

/** The input of an import. */
export interface ImportSource {
  readonly name: string;
  /** Absent for a beads file. */
  readonly format?: TaskList["format"];
  /** Unknown for a pipe. */
  readonly size?: number | undefined;
  readonly bytes: AsyncIterable<Buffer>;
  readonly warnings: readonly string[];
}

/** Opens `path`, which may be stdin, a file, a `.beads` folder or another tool's folder, or a checkout that has such a folder. */
export function openImportSource(path: string, env: NodeJS.ProcessEnv): ImportSource {
  if (path === STDIN) return { name: inputName(path), bytes: streamInput(path), warnings: [] };
  if (!stat(path).isDirectory()) return taskSource(path, readTaskFile(path)) ?? fileSource(path, []);

  const folder = existsSync(join(path, ".beads")) ? join(path, ".beads") : path;
  const inDolt = usesDolt(folder);
  const bd = inDolt && findBd(env);
  if (bd) return { name: "bd export", bytes: bdExport(bd, folder, env), warnings: [] };

  const file = [folder, path].flatMap((place) => FILE_NAMES.map((name) => join(place, name))).find(existsSync);
  if (!file) {
    const tasks = inDolt ? undefined : taskSource(path, readTaskFolder(path));
    if (tasks) return tasks;
    const message = inDolt
      ? `${folder} keeps its issues in Dolt and has no JSONL file: put bd on PATH, or import the output of \`bd export\`.`
      : `${folder} has no ${FILE_NAMES.join(" or ")}: name a beads JSONL file, a .beads or backlog folder, a tasks.json or a tasks.md.`;
    throw new Refusal("invalid_import", message);
  }
  const stale = `${file} may be stale: beads keeps these issues in Dolt, and bd is not on PATH. To be sure, import the output of \`bd export\`.`;
  return fileSource(file, inDolt ? [stale] : []);
}

function taskSource(name: string, list: TaskList | undefined): ImportSource | undefined {
  return (
    list && {
      name,
      format: list.format,
      bytes: Readable.from([Buffer.from(toBeadsLines(list.tasks))]),
      warnings: list.warnings,
    }
  );
}

function fileSource(file: string, warnings: readonly string[]): ImportSource {
  const stats = stat(file);
  return { name: file, size: stats.isFile() ? stats.size : undefined, bytes: streamInput(file), warnings };
}

function stat(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw fileError("read", path, error);
  }
}

/** With a Dolt server there is no Dolt folder, only a setting in metadata.json. */
function usesDolt(folder: string): boolean {
  if (DOLT_FOLDERS.some((name) => existsSync(join(folder, name)))) return true;
  const settings = join(folder, "metadata.json");
  return existsSync(settings) && /"dolt_mode"\s*:\s*"server"/.test(readFileSync(settings, "utf8"));
}
