import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { decodeText, NotTextError } from "../../../common/files/text-decoder.js";
import { Refusal } from "../../../contracts/refusal.js";
import { BACKLOG_FOLDERS, readBacklog } from "../../../domain/task-files/backlog.js";
import { backlogIdOfFile } from "../../../domain/task-files/backlog-ids.js";
import { readSpecKit } from "../../../domain/task-files/spec-kit.js";
import type { TaskList } from "../../../domain/task-files/task.js";
import { isTaskMasterFile, readTaskMaster } from "../../../domain/task-files/task-master.js";
import { fileError } from "../../io/file-error.js";

/** A larger `.json` file is taken to be a beads file, which is read as a stream. */
const MAX_JSON_BYTES = 64 * 1024 * 1024;

/** Reads a spec-kit or Task Master file. Returns undefined for any other file. */
export function readTaskFile(path: string): TaskList | undefined {
  if (/\.md$/i.test(path)) return readSpecKit(path, basename(dirname(resolve(path))), readText(path));
  if (!/\.json$/i.test(path) || statSync(path).size > MAX_JSON_BYTES) return undefined;
  let json: unknown;
  try {
    json = JSON.parse(readText(path));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    if (!/^tasks/i.test(basename(path))) return undefined;
    throw new Refusal(
      "invalid_import",
      `${path} is not valid JSON (${error.message.replace(/\s+/g, " ")}): correct it.`,
    );
  }
  return isTaskMasterFile(json) ? readTaskMaster(path, json) : undefined;
}

/** Reads the folder of Backlog.md, Task Master or spec-kit, or a checkout that has one. Returns undefined if there is none. */
export function readTaskFolder(path: string): TaskList | undefined {
  const within = (...names: string[]): string[] => names.map((name) => join(path, name));
  const backlog = within("backlog", ".backlog", ".").find((folder) =>
    BACKLOG_FOLDERS.some((name) => namesIn(join(folder, name)).some(backlogIdOfFile)),
  );
  const taskMaster = within(".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json").find(isFile);
  const specs = basename(resolve(path)) === "specs" ? path : join(path, "specs");
  const features = namesIn(specs)
    .map((name) => join(specs, name, "tasks.md"))
    .filter(isFile);
  const specKit = features.length > 0 ? features : within("tasks.md").filter(isFile);

  const found = [backlog, taskMaster, features.length > 0 ? specs : specKit[0]].filter(Boolean);
  if (found.length > 1)
    throw new Refusal("invalid_import", `${path} has tasks in ${found.join(" and ")}: name one of them.`);
  if (backlog) return readBacklogFolder(backlog);
  const lists = (taskMaster ? [taskMaster] : specKit).flatMap((file) => readTaskFile(file) ?? []);
  if (!lists[0]) return undefined;
  return {
    format: lists[0].format,
    tasks: lists.flatMap(({ tasks }) => tasks),
    warnings: lists.flatMap(({ warnings }) => warnings),
  };
}

function readBacklogFolder(root: string): TaskList {
  const files = BACKLOG_FOLDERS.flatMap((folder) =>
    namesIn(join(root, folder))
      .filter((name) => /^[^.].*\.md$/i.test(name))
      .map((name) => ({ folder, name, text: readText(join(root, folder, name)) })),
  );
  const config = [join(root, "config.yml"), join(root, "..", "backlog.config.yml")].find(isFile);
  return readBacklog(files, config ? readText(config) : "");
}

function isFile(path: string): boolean {
  return namesIn(dirname(path)).includes(basename(path)) && statSync(path).isFile();
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw fileError("read", folder, error);
  }
}

function readText(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (error instanceof NotTextError) throw new Refusal("invalid_import", `Cannot read ${path}: ${error.message}.`);
    throw fileError("read", path, error);
  }
}
